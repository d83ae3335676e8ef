import json

import pytest
from source_kit import read, write

from redisnav.errors import InvalidInput

CONFIG = {"config.toml": 'baseURL = "https://example.com/docs"\n[params]\nRelease = "7.4"'}


def site(root, files, **options):
    return read(write(root, CONFIG | {f"content/{name}": text for name, text in files.items()}), **options)


def test_paths_follow_index_files_slugs_and_urls(tmp_path):
    files = {"_index.md": "x", "A b/_index.md": "x", "g/a.md": "---\nSlug: b\n---", "c.md": "---\nURL: /d/e/\n---"}
    assert site(tmp_path, files).urls == {
        "index": "https://example.com/docs/",
        "a-b": "https://example.com/docs/a-b/",
        "g/b": "https://example.com/docs/g/b/",
        "d/e": "https://example.com/docs/d/e/",
    }


@pytest.mark.parametrize("target", ["b", "./b.md", "/guide/b", "guide/b.md", "../guide/B"])
def test_relref_gives_the_published_url(tmp_path, target):
    files = {"guide/a.md": f'[B]({{{{< relref "{target}#use" >}}}})', "guide/b.md": "---\nslug: moved\n---"}
    assert site(tmp_path, files).pages["guide/a"].links == {"https://example.com/docs/guide/moved/#use": "guide/moved"}


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ("{{< note >}}Mind it.{{< /note >}}", "**Note:** Mind it."),
        ('{{% warning title="Loss" %}}\n  Gone.\n{{% /warning %}}', "**Loss:**\n\nGone."),
        ("1. Run\n\n   {{< highlight sh >}}\n   ls\n   {{< /highlight >}}", "1. Run\n\n   ```sh\n   ls\n   ```"),
        ('{{< multitabs tab1="A" tab2="B" >}}\nx\n-tab-sep-\ny\n{{< /multitabs >}}', "**A**\n\nx\n\n**B**\n\ny"),
        ('{{< unknown >}}a {{< image alt="Chart" />}} b{{< /unknown >}}', "a Chart b"),
        ("{{< param release >}}", "7.4"),
        ("`{{</* note */>}}`", "`{{< note >}}`"),
        ("a {{< /stray >}}b {{< open", "a b {{< open"),
    ],
)
def test_shortcodes_become_markdown(tmp_path, markup, markdown):
    assert site(tmp_path, {"a.md": markup}).pages["a"].markdown == markdown


def test_an_embedded_fragment_is_part_of_its_page_and_of_that_page_s_stamp(tmp_path):
    files = {"a.md": '{{< embed-md "f.md" >}}', "b.md": "x", "embeds/f.md": "---\ntitle: F\n---\nOld"}
    before, after = site(tmp_path, files), site(tmp_path, {"embeds/f.md": "New"})
    assert (before.pages["a"].markdown, after.pages["a"].markdown) == ("Old", "New")
    assert [page for page in after.pages if before.stamps[page] != after.stamps[page]] == ["a"]


def test_an_include_cannot_leave_the_root_or_drop_a_page_s_rights(tmp_path):
    write(tmp_path, {"secret.md": "Secret"})
    files = {
        "a.md": 'A {{< embed-md "../../secret.md" >}}',
        "b.md": '{{< embed-md "closed.md" >}}',
        "closed.md": "---\naccess: {groups: ops}\n---\nSecret",
    }
    reading = site(tmp_path / "site", files)
    assert reading.pages["a"].markdown.strip() == "A"
    assert not reading.errors and "Secret" not in reading.pages["b"].markdown


def test_drafts_and_archived_versions_are_read_only_when_asked_for(tmp_path):
    files = {"rs/a.md": "x", "rs/7.2/a.md": "x", "notes/1.0/a.md": "x", "plan.md": "---\nDraft: yes\n---"}
    assert set(site(tmp_path, files).pages) == {"rs/a", "notes/1.0/a"}
    assert set(site(tmp_path, files, drafts=True, archived=True).pages) == {"rs/a", "rs/7.2/a", "notes/1.0/a", "plan"}


def test_command_data_joins_its_page_and_the_rest_is_undocumented(tmp_path):
    kill = {"summary": "Old", "group": "connection", "arguments": [{"name": "id", "type": "integer", "extra": 1}]}
    write(tmp_path, {"data/commands.json": json.dumps({"CLIENT KILL": kill, "HIDDEN": {}})})
    reading = site(tmp_path, {"commands/client-kill.md": "---\nsummary: New\nsyntax_fmt: CLIENT KILL id\n---\nText"})
    page = reading.pages["commands/client-kill"]
    assert [(c.name, c.summary, c.group) for c in page.commands] == [("CLIENT KILL", "New", "connection")]
    assert page.commands[0].arguments == ({"name": "id", "type": "integer"},)
    assert page.markdown == "```\nCLIENT KILL id\n```\n\nText"
    assert reading.listing.undocumented == ["HIDDEN"]


@pytest.mark.parametrize("arguments", ["name", "[name]", "[{arguments: 1}]"])
def test_malformed_command_arguments_are_named(tmp_path, arguments):
    write(tmp_path, {"data/commands.json": '{"GET": {}}'})
    reading = site(tmp_path, {"commands/get.md": f"---\narguments: {arguments}\n---"})
    assert "not a list of tables" in str(reading.errors["content/commands/get.md"])


def test_another_tool_s_config_toml_does_not_make_a_hugo_site(tmp_path):
    write(tmp_path, {"config.toml": "[database]\nport = 1", "content/a.md": "x", "README.md": "x"})
    assert set(read(tmp_path).pages) == {"content/a", "readme"}
    assert set(read(tmp_path, format="hugo").pages) == {"a"}


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("title = ", "hugo.toml: not valid TOML"),
        ("ignoreFiles = ['(']", "ignoreFiles"),
        ("contentDir = '..'", "outside"),
    ],
)
def test_a_broken_configuration_is_named(tmp_path, config, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(write(tmp_path, {"hugo.toml": config}))
