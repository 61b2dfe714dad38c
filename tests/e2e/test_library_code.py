"""What the user calls library code is never a stack's site."""
from harness import eventually, request


def test_library_code_is_in_the_frames_and_is_not_the_site(start_daemon, park):
    def site_with(*flags):
        daemon = start_daemon("--shutdown-grace=0s", *flags)
        park(daemon, "/work/sleep?ms=50000")
        stacks = eventually(lambda: request(daemon.admin_port, "/api/stacks"),
                            lambda answer: "work::hidden_sleep" in answer.text)
        return (stacks.json()["groups"][0]["site"] or {}).get("function")

    assert site_with("--library-code=unused/") == "work::hidden_sleep"
    assert site_with("--library-code=unused/", "--library-code=work::") != "work::hidden_sleep"
