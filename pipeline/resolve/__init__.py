"""The resolver: a pure fold from claims to facts."""
