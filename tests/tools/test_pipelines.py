import pytest


@pytest.fixture(params=["sh", "bash"])
def shell(request, write, call):
    def shell(script):
        write(
            "tools.d/mine.yaml",
            {"name": "mine", "description": "Mine.", "command": [request.param, "-c", script, "sh", "a b"]},
        )
        return call("mine")

    return shell


@pytest.mark.parametrize(
    "script",
    [
        "missing-command | wc -l",
        "missing-command 2>/dev/null | wc -l",
        "cat /no/such/file | wc -l",
        "false | sort | wc -l",
        "grep x /no/such/file | head -1",
        'echo "errors: $(missing-command | wc -l)"',
        "n=$(missing-command |\n wc -l); echo $n",
        "if true; then { false; } | wc -l; fi",
        "for n in 1; do false; done | wc -l",
    ],
)
def test_a_failed_stage_is_an_error(shell, script):
    step = shell(script)
    assert (step.status, step.values, step.readings) == ("error", {}, [])
    assert "stage of the pipeline failed" in step.observation


@pytest.mark.parametrize(
    ("script", "output"),
    [
        ("echo a | grep b | wc -l", "0"),
        ("echo a | grep -c a", "1"),
        ("yes | head -1", "y"),
        ('echo "$1" | cat', "a b"),
        ("""echo 'a|b' "c|d" e\\|f | cat # g | h""", "a|b c|d e|f"),
        ("# it's a note\necho a 2>&1 | cat", "a"),
        ("false || echo if done | cat", "if done"),
        ("! echo a | grep -q b && echo $((1|2)) ${x:-|}", "3 |"),
        ("echo a | while read x; do echo $x | cat; done | cat", "a"),
        ('if true; \\\n then echo "${x:-"a|b"}" | cat; fi', "a|b"),
        ("f() { echo a | cat; }; (f; f) | wc -l", "2"),
        ("case a in a|b) echo yes | cat;; esac", "yes"),
        ("cat <<E | cat\na | b\nE", "a | b"),
    ],
)
def test_a_pipeline_that_works_gives_what_it_would_unwatched(shell, script, output):
    step = shell(script)
    assert (step.status, step.observation, step.partial) == ("ok", output, False)


def test_a_stage_that_fails_after_giving_data_makes_it_partial(shell):
    step = shell("ls -d / /no/such/file 2>/dev/null | cat")
    assert (step.status, step.observation, step.partial) == ("ok", "/", True)
    assert "ls -d /" in step.warnings[0]


def test_a_missing_program_in_a_script_of_its_own_makes_it_partial(write, call):
    write("tools.d/count.sh", "#!/bin/sh\necho errors: $(missing-command | wc -l)\n").chmod(0o755)
    write("tools.d/mine.yaml", {"name": "mine", "description": "Mine.", "command": ["./count.sh"]})
    assert call("mine").partial
