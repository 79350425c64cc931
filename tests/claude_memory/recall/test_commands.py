def test_the_history_commands_lead_from_a_query_to_its_messages(product):
    talk = product.transcript()
    talk.say("We use PostgreSQL.").say("The invoice test fails, have a look.")
    talk.run("pytest", "KeyError: 'currency'", failed=True).edit("src/invoice.py").run("pytest")
    talk.reply("The default currency was missing.")
    product.run("ingest")

    assert "PostgreSQL" in product.run("recall", "which", "database?")
    assert "changed: src/invoice.py" in product.run("search", "KeyError: 'currency'")
    assert "was changed in 1 session" in product.run("search", "invoice.py")
    assert "asked: We use PostgreSQL." in product.run("sessions")
    hit = product.json("search", "default", "--role", "assistant")["results"][0]
    assert "The invoice test fails" in product.run("timeline", hit["id"][:8])
    assert "The default currency was missing." in product.run("show", hit["id"][:8])
    assert "PostgreSQL" in product.run("context")
