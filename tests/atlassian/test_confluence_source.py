import pytest

from redisnav.config.settings import Settings
from redisnav.errors import InvalidInput, MalformedAccess, NotFound, Unavailable
from redisnav.records import Access, SourceSpec
from redisnav.sources.confluence.space import open_confluence


def space(wiki, origin="confluence:ENG", **settings):
    return open_confluence(SourceSpec(origin=origin), Settings(confluence=wiki.settings(), **settings))


def pages(wiki, origin="confluence:ENG", **settings):
    with space(wiki, origin, **settings) as source:
        return {entry.path: entry.load() for entry in source.list_pages().entries}


def stamps(source):
    return {entry.path: entry.stamp for entry in source.list_pages().entries}


def test_a_page_carries_its_place_its_labels_and_its_address(wiki):
    top = wiki.add_page("ENG", "Home")
    middle = wiki.add_page("ENG", "Runbooks", parent=top)
    leaf = wiki.add_page("ENG", "Fail over", "<p>Promote a replica.</p>", parent=middle, labels=["redis", "ops"])
    wiki.add_space("HR")
    wiki.add_page("HR", "Pay")
    found = pages(wiki, "confluence:eng")
    page = found[leaf]
    assert list(found) == [top, middle, leaf]
    assert (page.path, page.title, page.markdown) == (leaf, "Fail over", "Promote a replica.")
    assert (page.confluence_space, page.parents) == ("ENG", ("ENG", top, middle))
    assert (page.tags, page.access) == (("ops", "redis"), Access())
    assert page.url == wiki.url + (f"/wiki/spaces/ENG/pages/{leaf}" if wiki.is_cloud else "/display/ENG") + "/Fail+over"


def test_a_space_of_over_100_pages_is_listed_whole_and_without_bodies(wiki):
    added = [wiki.add_page("ENG", f"Page {number}", "<p>body</p>") for number in range(260)]
    with space(wiki) as source:
        assert list(stamps(source)) == added
    assert not any("body" in str(asked.reply) for asked in wiki.requests)


@pytest.mark.parametrize("label", ["no-ai", "no_ai", "noai"])
def test_no_ai_is_seen_beyond_the_first_batch_of_labels(wiki, label):
    wiki.batch = 2
    page = wiki.add_page("ENG", "Pay", labels=["a", "b", "c", "d", label])
    assert pages(wiki)[page].access == Access(labels=("no-ai",))


def test_a_no_ai_page_that_fails_to_load_withdraws_its_old_copy(wiki):
    wiki.add_page("ENG", "Pay", "<div>" * 200, labels=["no-ai"])
    with pytest.raises(MalformedAccess, match="labelled no-ai"):
        pages(wiki)


def test_stamps_change_with_edits_moves_and_labels_and_with_nothing_else(wiki):
    edited, labelled, moved, deleted, still = (wiki.add_page("ENG", f"Page {number}") for number in range(5))
    below_moved = wiki.add_page("ENG", "Below", parent=moved)
    with space(wiki) as source:
        before = stamps(source)
        wiki.edit(edited, storage="<p>new</p>")
        wiki.edit(labelled, labels=["no-ai"])
        wiki.edit(moved, parent=still)
        wiki.delete(deleted)
        after = stamps(source)
    assert {page for page in after if after[page] != before[page]} == {edited, labelled, moved, below_moved}
    assert before.keys() - after.keys() == {deleted}


def test_links_of_every_form_lead_to_pages_of_the_space(wiki):
    by_title, by_id, by_path, by_query = (wiki.add_page("ENG", f"Guide (part {number})") for number in range(4))
    root = wiki.url + ("/wiki" if wiki.is_cloud else "")
    storage = f"""<p><ac:link><ri:page ri:content-title="Guide (part 0)"/></ac:link>
        <a href="{root}/spaces/ENG/pages/{by_id}/Old+title#top">a</a>
        <a href="{root.removeprefix(wiki.url)}/display/ENG/Guide+(part+2)">b</a>
        <ac:link><ri:content-entity ri:content-id="{by_query}"/></ac:link>
        <ac:link><ri:page ri:space-key="HR" ri:content-title="Guide (part 0)"/></ac:link>
        <a href="https://example.com/spaces/ENG/pages/{by_id}">another site</a></p>"""
    index = wiki.add_page("ENG", "Index", storage)
    assert list(pages(wiki)[index].links.values()) == [by_title, by_id, by_path, by_query]


def test_an_included_page_is_linked_and_not_quoted(wiki):
    secret = wiki.add_page("ENG", "Pay", "<p>The figures.</p>")
    link = '<ac:parameter ac:name=""><ac:link><ri:page ri:content-title="Pay"/></ac:link></ac:parameter>'
    including = wiki.add_page("ENG", "Team", f'<ac:structured-macro ac:name="include">{link}</ac:structured-macro>')
    found = pages(wiki)
    assert found[including].markdown == f"(Includes [Pay]({found[secret].url}))"


@pytest.mark.parametrize("flagged", [True, False])
def test_an_expired_token_gives_an_error_and_not_an_empty_space(wiki, flagged):
    wiki.add_page("ENG", "Home")
    wiki.expire_token(flagged=flagged)
    with pytest.raises(Unavailable, match="expired"):
        pages(wiki)


def test_a_token_that_expires_during_the_listing_is_noticed(wiki):
    wiki.add_page("ENG", "Home")
    wiki.fail(200, "/user/current", times=1, body={"type": "known", "username": "service"})
    wiki.expire_token(flagged=False)
    with pytest.raises(Unavailable, match="expired"):
        pages(wiki)
    assert wiki.asked("/search")


def test_one_page_that_fails_leaves_the_others(wiki):
    broken = wiki.add_page("ENG", "Broken")
    wiki.add_page("ENG", "Sound", "<p>text</p>")
    wiki.fail(500, f"/{broken}")
    with space(wiki) as source:
        first, second = source.list_pages().entries
        with pytest.raises(Unavailable, match="answered 500"):
            first.load()
        assert second.load().markdown == "text"


def test_a_page_over_the_size_limit_is_refused(wiki):
    wiki.add_page("ENG", "Long", "é" * 60)
    with pytest.raises(InvalidInput, match="over the limit of 100 bytes"):
        pages(wiki, limits={"file_bytes": 100})


def test_an_unknown_space_is_not_found(wiki):
    with pytest.raises(NotFound, match="no space NOPE"):
        pages(wiki, "confluence:NOPE")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (SourceSpec(origin="confluence:"), "does not name a space"),
        (SourceSpec(origin='confluence:A" or space = "B'), "does not name a space"),
        (SourceSpec(origin="confluence:ENG", exclude="x"), "do not apply: exclude"),
    ],
)
def test_a_bad_origin_is_refused(spec, message):
    settings = Settings(confluence={"url": "https://wiki.example.com", "token": "t"})
    with pytest.raises(InvalidInput, match=message), open_confluence(spec, settings):
        pass


def test_missing_settings_are_named():
    settings = Settings(confluence=None)
    with (
        pytest.raises(InvalidInput, match=r"confluence\.url"),
        open_confluence(SourceSpec(origin="confluence:A"), settings),
    ):
        pass
