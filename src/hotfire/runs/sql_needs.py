"""Which runs and channels a query can see at all, so that no others are opened, checked or fetched.

It knows only `run` or `channel`, compared with literals by `=` or `IN`, among the ANDs of a WHERE. Whatever
it is unsure of needs everything.
"""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

import duckdb

Names = set[str] | None  # None is all
_Node = dict[str, Any]


def mentions(query: str, view: str) -> bool:
    return bool(re.search(rf"\b({view}|show|information_schema|duckdb_\w+)\b", query, re.IGNORECASE))


def needed(connection: duckdb.DuckDBPyConnection, query: str, views: Collection[str], column: str) -> Names:
    """The values of a column that the query may see in any of these views."""
    ((text,),) = connection.sql(f"SELECT json_serialize_sql({quoted(query)})").fetchall()
    try:
        tree = json.loads(text)
        nodes = list(_nodes(tree))
        narrowed = [
            _allowed(select["where_clause"], column, (table["alias"] or table["table_name"]).lower())
            for select in nodes
            if select.get("type") == "SELECT_NODE" and not select["sample"]
            for table in _plain_tables(select["from_table"])
            if table["table_name"].lower() in views
        ]
    except RecursionError:
        return None
    # Counted in the tree, which repeats some parts of the text.
    uses = [
        node for node in nodes if node.get("type") == "BASE_TABLE" and node["table_name"].lower() in views
    ]
    if tree["error"] or any(map(_is_opaque, nodes)) or len(narrowed) != len(uses) or None in narrowed:
        return None
    return {name for names in narrowed for name in names or ()}


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _nodes(node: object) -> Iterator[_Node]:
    if isinstance(node, dict):
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _nodes(child)


def _is_opaque(node: _Node) -> bool:
    """A table function can read any view, and a collation makes other names equal."""
    return node.get("type") in ("TABLE_FUNCTION", "COLLATE")


def _plain_tables(source: _Node) -> Iterator[_Node]:
    """Those whose rows reach the WHERE as they are."""
    if source["sample"]:
        return
    if source["type"] == "BASE_TABLE" and not source["column_name_alias"]:
        yield source
    elif source["type"] == "JOIN" and (source["join_type"], source["ref_type"]) == ("INNER", "REGULAR"):
        yield from _plain_tables(source["left"])
        yield from _plain_tables(source["right"])


def _allowed(condition: _Node | None, column: str, table: str) -> Names:
    match condition:
        case {"type": "CONJUNCTION_AND", "children": parts}:
            return next(filter(None, (_allowed(part, column, table) for part in parts)), None)
        case {"type": "COMPARE_EQUAL", "left": left, "right": right}:
            return _literals([right]) if _is_column(left, column, table) else None
        case {"type": "COMPARE_IN", "children": [left, *listed]}:
            return _literals(listed) if _is_column(left, column, table) else None
    return None


def _is_column(node: _Node, column: str, table: str) -> bool:
    return [name.lower() for name in node.get("column_names", ())] in ([column], [table, column])


def _literals(nodes: list[_Node]) -> Names:
    literals = [node.get("literal", {}) for node in nodes]
    are_texts = all(literal.get("kind") == "STRING" for literal in literals)
    return {literal["text"] for literal in literals} if are_texts else None
