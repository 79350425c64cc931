from tests.support.bridge import Bridge
from tests.support.in_process import ingest


def test_other_projects_are_closed_until_the_user_opens_them(product):
    product.transcript("blog").say("The feed is cached for an hour.")
    ingest()
    product.serve()
    bridge = Bridge(product)
    bridge.greet()
    call = {"name": "memory_search", "arguments": {"query": "feed", "all_projects": True}}

    refusal = bridge.request("tools/call", call)["result"]
    assert refusal["isError"]
    assert "all_projects = true under [search]" in refusal["content"][0]["text"]
    assert "all_projects" not in str(bridge.request("tools/list", {}))

    product.configure("[search]\nall_projects = true\n")
    assert "all_projects" in str(bridge.request("tools/list", {}))
    assert bridge.call("memory_search", query="feed")["results"] == []
    (found,) = bridge.call("memory_search", **call["arguments"])["results"]
    assert found["project"] == str(product.project("blog"))
