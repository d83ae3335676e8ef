"""Files of records, as people and spreadsheets save them: JSONL, JSON, YAML and CSV."""

import csv
import io
import json
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from redisnav.errors import InvalidInput
from redisnav.text.files import parse_yaml, read_text

_DELIMITERS = ",;\t|"
_MAX_ROWS_ABOVE_HEADER = 20


def read_records(file: Path, required: Collection[str]) -> list[dict[str, Any]]:
    """Read a file's records, with field names in snake case, so that `Page ID` becomes `page_id`.

    A CSV's header is its first row that has the `required` columns.
    """
    try:
        text, suffix = read_text(file), file.suffix.lower()
        if suffix in (".csv", ".tsv"):
            return _csv_records(text, required)
        if suffix in (".yaml", ".yml"):
            records = parse_yaml(text) or []
        elif suffix in (".jsonl", ".ndjson", ".json"):
            records = _json_records(text)
        else:
            raise InvalidInput("its name must end in .jsonl, .json, .yaml, .csv or .tsv")
        if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
            raise InvalidInput("it must hold a list of records, each with named fields")
        return [{_fold(name): value for name, value in record.items()} for record in records]
    except InvalidInput as error:
        raise InvalidInput(f"{file}: {error}") from None


def _json_records(text: str) -> list[Any]:
    """Parse JSON or JSON Lines: any series of objects, or of lists of objects, however it is indented."""
    decoder, records, position = json.JSONDecoder(), [], 0
    while start := re.compile(r"\S").search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"not valid JSON: {error}") from None
        records += value if isinstance(value, list) else [value]
    return records


def _csv_records(text: str, required: Collection[str]) -> list[dict[str, Any]]:
    lines = io.StringIO(text).readlines()
    header, delimiter, above = _find_header(lines, required)
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise InvalidInput(f"two columns are named {repeated[0]}; rename one, or join them")
    # Strict, or a quote that is never closed would swallow the rows after it.
    rows = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return [record for row in rows if (record := _record(header, row, above + rows.line_num, required))]
    except csv.Error as error:
        raise InvalidInput(f"line {above + rows.line_num}: {error}; check the quotes up to there") from None


def _find_header(lines: list[str], required: Collection[str]) -> tuple[list[str], str, int]:
    """Return the header's column names, the delimiter, and the number of lines before the first record."""
    for delimiter in _DELIMITERS:
        rows = csv.reader(lines[: _MAX_ROWS_ABOVE_HEADER + 1], delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):
            for row in rows:
                if set(required) <= set(header := [_fold(cell) for cell in row]):
                    return header, delimiter, rows.line_num
    raise InvalidInput(f"no header row has the columns {', '.join(required)}")


def _record(header: list[str], row: list[str], line: int, required: Collection[str]) -> dict[str, str]:
    """Return a row's cells by column name. Empty cells are left out, except in the `required` columns."""
    cells = [cell.strip() for cell in row]
    if any(cells[len(header) :]) or any(cell and not name for name, cell in zip(header, cells, strict=False)):
        raise InvalidInput(f"line {line} has a value in a column with no name; put quotes around text with separators")
    if not any(cells) or [_fold(cell) for cell in cells] == header:
        return {}  # an empty row, or a header that is repeated, as in files that were joined
    return dict.fromkeys(required, "") | {name: cell for name, cell in zip(header, cells, strict=False) if cell}


def _fold(name: object) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lower())
