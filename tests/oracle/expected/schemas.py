"""Metrics of the shape of a table."""

from draws import Draw

from .query import Query, count, metric


@metric("size")
def size(draw: Draw) -> Query:
    return Query("", "select count(*) as value from d", ">", 0)


@metric("column_count")
def column_count(draw: Draw) -> Query:
    return Query("", "select count(*) as value from stored where name = 'data'", scopes="")


@metric("has_column")
def has_column(draw: Draw) -> Query:
    name = draw.choice(["text_1", "text_2", "Text_1"])
    return Query(name, f"select count(*) as value from stored where name = 'data' and field = '{name}'", "=", 1, "")


@metric("has_schema")
def has_schema(draw: Draw) -> Query:
    column, kind = draw.column("small"), draw.choice(["int8", "int16", "int32", "uint8", "uint16", "uint32"])
    sql = f"select count(*) as value from stored where (name, field, kind) = ('data', '{column}', '{kind}')"
    return Query(f"{{{column}={kind}}}, extra_columns=true", sql, "=", 1, "")


@metric("schema_match")
def schema_match(draw: Draw) -> Query:
    sql = f"select {count('n = 2')} / (sum(n) / 2) as value from (select count(*) n from stored group by field, kind)"
    return Query("other", sql, "=", 1, "")
