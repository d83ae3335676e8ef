"""Files of records, as people and spreadsheets save them: JSONL, JSON, YAML and CSV."""

import csv
import io
import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from redisnav.errors import InvalidInput
from redisnav.files import parse_yaml, read_text

_DELIMITERS = ",;\t|"
_MAX_ROWS_ABOVE_HEADER = 20


def read_records(file: Path, required: Collection[str]) -> list[dict[str, Any]]:
    """Names are folded, so that `Page ID` is page_id. A CSV's header is its first row with the `required` columns."""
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
    """Any series of objects or lists of them, however it is indented."""
    decoder, records, position = json.JSONDecoder(), [], 0
    while start := re.compile(r"\S").search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"not valid JSON: {error}") from None
        records += value if isinstance(value, list) else [value]
    return records


def _csv_records(text: str, required: Collection[str]) -> list[dict[str, Any]]:
    for delimiter in _DELIMITERS:
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            for row in rows:
                if set(required) <= set(header := [_fold(cell) for cell in row]):
                    return [record for row in rows if (record := _record(header, row, rows.line_num, required))]
                if rows.line_num > _MAX_ROWS_ABOVE_HEADER:
                    break
        except csv.Error as error:
            raise InvalidInput(f"line {rows.line_num}: {error}") from None
    raise InvalidInput(f"no header row has the columns {', '.join(required)}")


def _record(header: list[str], row: list[str], line: int, required: Collection[str]) -> dict[str, str]:
    """Empty cells are left out, except in the `required` columns."""
    cells = [cell.strip() for cell in row]
    if any(cells[len(header) :]) or any(cell and not name for name, cell in zip(header, cells, strict=False)):
        raise InvalidInput(f"line {line} has a value in a column with no name; put quotes around text with separators")
    if not any(cells) or [_fold(cell) for cell in cells] == header:
        return {}  # an empty row, or a header that is repeated, as in files that were joined
    return dict.fromkeys(required, "") | {name: cell for name, cell in zip(header, cells, strict=False) if cell}


def _fold(name: object) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lower())
