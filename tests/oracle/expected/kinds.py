"""The types of values, and of text."""

from draws import EXACT, Draw, family

from .query import Query, count, metric, share

TYPES = ["unknown", "integral", "fractional", "boolean", "date", "timestamp", "string"]
# No floats, since in CSV they are typed as they are written.
FAMILIES = ["text", f"{EXACT} date time bool"]


def type_of(column: str) -> str:
    if family(column) != "text":
        stored = {
            "decimal": "fractional",
            "bool": "boolean",
            "date": "date",
            "time": "timestamp",
        }
        return f"if({column} is null, null, '{stored.get(family(column), 'integral')}')"
    text = f"lower(trim({column}))"
    return rf"""case when regexp_full_match({text}, '-?\d+') then 'integral'
        when regexp_full_match({text}, '-?(\d+\.?\d*|\.\d+)(e-?\d+)?') then 'fractional'
        when {text} in ('true', 'false') then 'boolean'
        when regexp_full_match({text}, '\d+-\d+-\d+') and try_cast({text} as date) is not null then 'date'
        when regexp_full_match({text}, '\d+-\d+-\d+ [\d:]+') and try_cast({text} as timestamp) is not null then 'timestamp'
        when {text} is not null then 'string' end"""


@metric("data_type")
def data_type(draw: Draw) -> Query:
    column = draw.column(draw.choice(FAMILIES))
    counts = ", ".join(f"'{name}': " + count(f"kind = '{name}'") for name in TYPES)
    return Query(
        column, f"select {{{counts}}} as value from (select coalesce({type_of(column)}, 'unknown') kind from d)"
    )


@metric("has_data_type")
def has_data_type(draw: Draw) -> Query:
    column, name = draw.column(draw.choice(FAMILIES)), draw.choice([*TYPES[1:], "numeric"])
    names = "'integral', 'fractional'" if name == "numeric" else f"'{name}'"
    return share(draw, f"{column}, {name}", f"{type_of(column)} in ({names})", "ignore")
