"""Commands that measure retrieval. The kit is imported only when one runs, to keep the others quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer, echo

from redisnav.cli.options import Email, Groups, Json, User, caller_from
from redisnav.cli.output import show, show_json, show_list
from redisnav.cli.progress import showing_progress
from redisnav.errors import InvalidInput
from redisnav.navigator import Navigator

if TYPE_CHECKING:
    from redisnav.evaluation.summary import Summary

commands = Typer()

_TARGETS = "search, flat, bm25, dense, agent, research, a URL, mcp:URL, mcp:COMMAND, a trace file or module:attribute."


@commands.command("eval")
def evaluate(
    questions: Annotated[list[Path], Argument(help="Golden files: JSONL, JSON, CSV or YAML.")],
    target: Annotated[str, Option(help=_TARGETS)] = "search",
    out: Annotated[Path | None, Option(help="The run's folder. A run that is already there resumes.")] = None,
    check: Annotated[bool, Option("--check", help="Try the adapter on a few questions, and write nothing.")] = False,
    fresh: Annotated[bool, Option("--fresh", help="Replace the run that is in the folder.")] = False,
    retry_failed: Annotated[bool, Option("--retry-failed", help="On resuming, ask failed questions again.")] = False,
    fail_under: Annotated[
        list[str] | None, Option(help="Exit with 1 below this headline score, or below MEASURE=NUMBER. Repeatable.")
    ] = None,
    max_tokens: Annotated[int | None, Option(min=1, help="The budget of a reply.  [default: 2000 for spans]")] = None,
    also: Annotated[str | None, Option(help="The questions' field that holds the searches for `also`.")] = None,
    source_field: Annotated[str | None, Option(help="The questions' field that names the source to search.")] = None,
    rerank: Annotated[bool, Option("--rerank", help="search: also score with a cross-encoder.")] = False,
    flat_tools: Annotated[bool, Option("--flat-tools", help="agent: offer passage search alone.")] = False,
    steps: Annotated[int | None, Option(min=1, help="agent: tool calls for a question.  [default: 16]")] = None,
    timeout: Annotated[
        float | None, Option(min=0.001, help="Seconds for a question.  [default: agent 25, HTTP and MCP 60]")
    ] = None,
    get: Annotated[bool, Option("--get", help="HTTP: send the request as a query string, not by POST.")] = False,
    tool: Annotated[str | None, Option(help="MCP: the tool to call.  [default: search]")] = None,
    request: Annotated[str | None, Option(help="HTTP, MCP: the arguments, as JSON with {question} in it.")] = None,
    results: Annotated[str | None, Option(help="HTTP, MCP: a JSONPath to each result's id, URL or path.")] = None,
    pattern: Annotated[str | None, Option(help="HTTP, MCP: a regular expression for those, in text.")] = None,
    header: Annotated[
        list[str] | None, Option(help="HTTP, MCP: 'Name: value'; $NAME is a variable. Repeatable.")
    ] = None,
    strip_prefix: Annotated[list[str] | None, Option(help="Remove this from results and labels. Repeatable.")] = None,
    user: User = None,
    groups: Groups = None,
    email: Email = None,
    as_json: Json = False,
) -> None:
    """Score a target's retrieval on questions whose pages or answers are known."""
    from redisnav.evaluation import harness
    from redisnav.evaluation.adapter import TargetOptions
    from redisnav.evaluation.adapter_check import check_adapter
    from redisnav.evaluation.golden import read_golden
    from redisnav.evaluation.scores import ANSWER, PAGE_HEADLINE, PAGE_MEASURES
    from redisnav.evaluation.summary import parse_floors

    golden, caller = read_golden(questions, also, source_field), caller_from(user, groups, email)
    has_answers, has_pages = any(one.answers for one in golden), any(one.primary for one in golden)
    floors = parse_floors(fail_under or (), ANSWER if has_answers else PAGE_HEADLINE)
    if any(check or not (has_pages if name in PAGE_MEASURES else has_answers) for name in floors):
        raise InvalidInput("--fail-under needs a whole run, of questions that have primary pages or answers to match.")
    options = TargetOptions(
        target=target,
        rerank=rerank,
        flat_tools=flat_tools,
        steps=steps,
        timeout=timeout,
        get=get,
        tool=tool,
        request=request,
        results=results,
        pattern=pattern,
        header=tuple(header or ()),
        strip_prefix=tuple(strip_prefix or ()),
        max_tokens=max_tokens,
        also=also,
        source_field=source_field,
    )
    if check:
        with Navigator() as docs:
            found = check_adapter(docs, golden, options, caller)
        if as_json:
            show_json(found)
        else:
            show(found.as_text())
        raise Exit(1 if found.problems else 0)
    if not out:
        raise InvalidInput("Give --out a folder for the run, or pass --check to try the adapter.")
    with Navigator() as docs, showing_progress() as progress:
        summary = harness.evaluate(
            docs, golden, options, out, caller=caller, fresh=fresh, retry_failed=retry_failed, progress=progress
        )
    if as_json:
        show_json(summary)
    else:
        _show_summary(summary, out)
    if missed := [name for name, floor in floors.items() if summary.overall.scores[name] < floor]:
        echo(
            "\n".join(f"{name} is {summary.overall.scores[name]:.4f}, under {floors[name]}." for name in missed),
            err=True,
        )
        raise Exit(1)


@commands.command("eval-compare")
def compare(
    baseline: Annotated[Path, Argument(help="The folder of a finished run.")],
    candidate: Annotated[Path, Argument(help="Another, of the same questions.")],
    as_json: Json = False,
) -> None:
    """Show the differences between two runs, with paired confidence intervals."""
    from redisnav.evaluation.compare import compare

    comparison = compare(baseline, candidate)
    if as_json:
        show_json(comparison)
    else:
        show(comparison.as_markdown())


def _show_summary(summary: "Summary", out: Path) -> None:
    from redisnav.evaluation.report import answer_table, cost_table, rate_lines, score_table

    tables = (table(summary) for table in (answer_table, score_table, cost_table))
    show("\n\n".join(filter(None, [*tables, "\n".join(rate_lines(summary))])))
    show_list("Failed, and scored 0", [f"{id}: {why}" for id, why in summary.failures.items()])
    show_list("Labels that name no indexed page", summary.unknown_labels)
    show_list("Notes", summary.notes)
    show(f"Report: {out / 'report.md'}")
