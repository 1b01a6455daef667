def test_a_filter_counts_as_a_file_only_if_there_is_one(outcome, project):
    assert outcome("yq .env a.yaml") == "ask"  # the yq in Go would print it
    assert outcome("cd src; yq .env a.yaml") == "confined"
    assert outcome("cd src; yq . .env") == "ask"


def test_an_option_that_rosh_adds_comes_with_a_note(place):
    shell = place.shell()
    shell.assume(no_sandbox=None)
    added = shell.check("jj log")
    assert added.needs.insertions == {2: {"--ignore-working-copy"}}
    assert "does not show edits" in added.notes[0].message
    given = shell.check("jj log --ignore-working-copy")
    assert not given.needs.insertions and not given.notes
    assert "cannot open" in shell.check("blkid").notes[0].message
