"""Searching guides, reference and source code together."""

import pytest

from redisnav import Command, NotFound
from redisnav.retrieval.pasted import Frame, frames_of
from support import page, page_ids

CHECKS = "\n\n".join(
    f"        self.gauge{number} = self.sensor.sample({number}, unit='bar', rounding='nearest', attempts=3) * GAIN"
    f" + self.sensor.drift({number})"
    for number in range(8)
)
PUMP = f'''"""Pumps."""

MAX_PRESSURE_BAR = 17


class Pump:
    """Moves water from the low basin to the high one, for as long as the tide allows it and the valves hold."""

    def start(self, depth):
{CHECKS}

        if depth > self.reach:
            raise ValueError(f"The intake {{self.name}} cannot reach a depth of {{depth}} metres")

    def flush(self):
        """Rinse the impeller with fresh water, so that no salt is left on its blades overnight."""
        self.valve.open()

    @deprecated("Use flush() instead.")
    def rinse_out(self): ...
'''
TIDE = {"tide/__init__.py": "from tide._pump import Pump\n__all__ = ['Pump']", "tide/_pump.py": PUMP}
GUIDES = {
    "docs/index.md": "# Tide\n\nStart here.",
    "docs/intakes.md": "# Intakes\n\nIf an intake cannot reach the depth, fit the longer hose.",
    "CHANGELOG.md": "# Changelog\n\n## 1.0\n\n- The hose for an intake is now optional.\n- Barnacles are ignored.\n"
    "- Handle UTC offsets in schedules, so that a run that it used to drop now happens.",
}


@pytest.fixture
def tide(index, docs):
    index.add_python("tide", "1.0", TIDE, GUIDES)
    assert docs.ingest("pypi:tide@1.0", name="tide@1.0").ok
    return docs


def text_of(reply):
    return "\n".join(passage.text for hit in reply.results for passage in hit.passages())


def test_a_pasted_error_finds_its_template_with_the_condition_and_the_guide(tide):
    reply = tide.search("ValueError: The intake north-7 cannot reach a depth of 41 metres", max_tokens=600)
    code = next(hit for hit in reply.results if hit.file)
    assert (code.file, code.line, code.heading) == ("tide/_pump.py", 9, "tide._pump.Pump.start")
    assert "def start(self, depth):\n" in code.text and "if depth > self.reach:\n        raise ValueError" in code.text
    assert "fit the longer hose" in text_of(reply) and "file: tide/_pump.py:9" in reply.as_text()


def test_guides_reference_and_source_do_not_say_one_thing_twice(tide):
    assert text_of(tide.search("rinse the impeller with fresh water")).count("no salt is left") == 1


def test_an_exact_name_is_in_the_reply_however_little_it_has_to_do_with_the_question(tide):
    reply = tide.search("which hose does an intake need to reach the depth", also=["MAX_PRESSURE_BAR"], max_tokens=500)
    assert "MAX_PRESSURE_BAR = 17" in text_of(reply)


def test_a_changelog_comes_for_versions_or_when_nothing_else_answers(tide):
    assert "optional" not in text_of(tide.search("longer hose to reach the depth"))
    assert "optional" in text_of(tide.search("in which version did the hose for an intake change"))
    assert "Barnacles" in text_of(tide.search("barnacles"))


def test_what_no_package_has_is_said_and_not_sufficient(tide):
    reply = tide.search("tide flush the impeller with MQTT")
    assert not reply.sufficient and reply.notices["not_mentioned"] == "Nothing that was searched mentions: MQTT."
    tide.put_pages([page("broker", "Publish over MQTT.")], name="buoy@2.0")
    assert tide.call(reply.next_call.tool, reply.next_call.arguments).as_text()
    assert not tide.search("tide flush the impeller with MQTT").sufficient


def test_a_question_that_is_lost_in_a_named_package_leads_to_its_pages(tide):
    advice = tide.search("send an invoice by fax with tide").next_call
    assert (advice.tool, advice.arguments["source"]) == ("find_pages", "tide@1.0")
    assert tide.call(advice.tool, advice.arguments).results


def test_a_deprecated_name_is_told_even_if_only_a_hint_has_it(tide):
    reply = tide.search("which hose does an intake need", also=["Pump.rinse_out"])
    assert reply.notices["deprecated"] == "`tide.Pump.rinse_out` is deprecated: Use flush() instead."
    assert "deprecated" not in tide.search("Pump.flush").notices


def test_a_name_in_a_note_that_drops_something_else_is_not_called_removed(tide):
    assert "removed" not in tide.search("how does tide handle `UTC`?").notices


def test_neither_another_packages_note_nor_a_lost_signature_makes_a_name_removed(tide, index):
    notes = "# Changes\n\n## 2.0\n\n- Removed `drain`.\n- Removed the `reply.send(body, status)` signature."
    index.add_python("reef", "2.0", {"reef.py": "def rest(): ..."}, {"CHANGELOG.md": notes})
    tide.ingest("pypi:reef@2.0", name="reef@2.0", embed=False)
    for name, cause in (("reef.drain", "was removed"), ("tide.drain", "No command"), ("reply.send", "No command")):
        with pytest.raises(NotFound, match=cause):
            tide.get_command(name)


def test_a_commands_facts_come_only_with_its_own_section_of_a_page_that_has_several(docs):
    text = (
        "## SQL\n\nWraps a literal fragment.\n\n## BATCH\n\nInserts rows in groups, to stay under the variable limit."
    )
    commands = [Command(name="SQL", syntax="SQL text"), Command(name="BATCH", syntax="BATCH rows")]
    docs.put_pages([page("api", text, commands=commands)])
    assert docs.search("What does SQL do?").results[0].command["syntax"] == "SQL text"
    [other] = docs.search("insert rows in groups to stay under the SQL variable limit").results
    assert (other.heading, other.command) == ("BATCH", {})


def test_the_innermost_frame_chooses_the_package(docs):
    for name in ("kettle", "toaster"):
        docs.put_pages([page("errors", "The lid is open. Close it first.")], name=f"{name}@1.0")
    for outer, inner in (("kettle", "toaster"), ("toaster", "kettle")):
        frames = "".join(
            f'  File "/app/.venv/site-packages/{name}/core.py", line 3, in run\n' for name in (outer, inner)
        )
        assert page_ids(docs.search(f"{frames}RuntimeError: the lid is open"))[0] == f"{inner}@1.0:errors"


@pytest.mark.parametrize(
    ("pasted", "frame"),
    [
        (r'File "C:\app\.venv\Lib\site-packages\tide\_pump.py", line 9, in start', Frame("tide/_pump.py", 9, "start")),
        ('File "/usr/lib/python3.12/site-packages/tide/a.py", line 2, in f', Frame("tide/a.py", 2, "f")),
        ('File "/usr/lib/python3.12/json/decoder.py", line 337, in decode', Frame("json/decoder.py", 337, "decode")),
        (
            "at async Pump.start (/a/node_modules/.pnpm/x/node_modules/@sea/tide/i.js:4:7)",
            Frame("@sea/tide/i.js", 4, "start"),
        ),
    ],
)
def test_a_frame_in_a_library_is_read(pasted, frame):
    assert frames_of(f'File "/app/main.py", line 1, in main\n{pasted}\nat main (/app/main.js:1:1)') == [frame]


def test_a_guide_of_an_unknown_version_is_never_enough(docs):
    answer, question = "To descale the kettle, boil vinegar in it.", "how do I descale the kettle?"
    docs.put_pages([page("descale", answer), page("cord", "Coil the cord.")], name="known")
    docs.put_pages([page("descale", answer, tags=["not-versioned"]), page("cord", "Coil the cord.")], name="unknown")
    assert [docs.search(question, source=name).sufficient for name in ("known", "unknown")] == [True, False]


def test_an_old_copy_of_an_api_comes_after_the_current_one_unless_it_is_asked_for(docs):
    old = page("v1/boil", "Boil water in the kettle, with the v1 lid closed.", tags=["legacy"])
    docs.put_pages([old, page("boil", "Heat what is in the kettle until it boils.")])
    assert page_ids(docs.search("boil water with the lid closed", limit=2)) == ["boil", "v1/boil"]
    assert page_ids(docs.search("boil water with the v1 lid closed"))[0] == "v1/boil"


def test_an_operator_between_operands_and_the_end_of_a_dotted_name_are_found(docs):
    docs.put_pages(
        [page("chain", "Write `a ?. b`."), page("age", "Set `session.max_age`."), page("max", "The max age.")]
    )
    assert page_ids(docs.search("?."))[0] == "chain"
    assert page_ids(docs.search("max_age"))[0] == "age"
