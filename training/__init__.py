"""Invented sentences, and the fitting of the distiller's classifier to them."""
