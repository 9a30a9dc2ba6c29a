"""Tests of single rows."""

from draws import ANY, NUMBERS, OPERATORS, ORDERED, Draw, argument, literal

from .query import Form, Query, as_text, bad_rows, count, each, in_order, metric, share


@metric("completeness", "is_complete")
def completeness(draw: Draw) -> Query:
    column = draw.column()
    return share(draw, column, f"{column} is not null")


@metric(are_complete="and", are_any_complete="or")
def are_complete(draw: Draw, variant: str) -> Query:
    key = draw.key()
    return share(draw, ", ".join(key), each("{} is not null", key, variant))


@metric("null_or_empty_count")
def null_or_empty_count(draw: Draw) -> Query:
    column = draw.column(draw.choice(["text", ANY]))
    return bad_rows(draw, column, f"{column} is null or {column}::text = ''")


@metric("is_not_blank")
def is_not_blank(draw: Draw) -> Query:
    column = draw.column(draw.choice(["text", ANY]))
    return share(draw, column, rf"not regexp_full_match({column}::text, '[\s\pZ]*')", "fail")


@metric("compliance")
def compliance(draw: Draw) -> Query:
    predicate = draw.predicate()
    return share(draw, predicate, predicate, "fail")


@metric(is_non_negative=">=", is_positive=">")
def sign(draw: Draw, variant: str) -> Query:
    column = draw.column(NUMBERS)
    return share(draw, column, in_order(f"{column} {variant} 0", column), "pass")


@metric("is_between")
def is_between(draw: Draw) -> Query:
    column = draw.column(ORDERED)
    low, high = draw.values(column, 2)
    ends = [("", ">=", "<="), (", include_min=false", ">", "<="), (", include_max=false", ">=", "<")]
    option, above, below = draw.choice(ends) if low < high else ends[0]
    if not option and draw.random() < 0.3:
        name, operator, bound = draw.choice([("min", above, low), ("max", below, high)])
        test = in_order(f"{column} {operator} {literal(bound)}", column)
        return share(draw, f"{column}, {name}={argument(bound)}{as_text(column)}", test, "pass")
    test = f"{column} {above} {literal(low)} and {column} {below} {literal(high)}"
    return share(draw, f"{column}, {argument(low)}, {argument(high)}{option}{as_text(column)}", test, "pass")


@metric("zeros_count")
def zeros_count(draw: Draw) -> Query:
    column = draw.column(NUMBERS)
    return bad_rows(draw, column, f"{column} = 0")


@metric(is_contained_in=(share, "in", "pass"), not_in_set_count=(bad_rows, "not in", "fail"))
def membership(draw: Draw, variant: tuple[Form, str, str]) -> Query:
    form, operator, nulls = variant
    column = draw.column()
    values = draw.values(column, draw.choice([1, 3, 20]))
    test = f"{column} {operator} ({', '.join(map(literal, values))})"
    return form(draw, f"{column}, [{', '.join(map(argument, values))}]", test, nulls)


@metric("has_values")
def has_values(draw: Draw) -> Query:
    column = draw.column()
    values = draw.values(column, draw.choice([1, 3, 20]))
    found = " + ".join(f"coalesce(bool_or({column} = {literal(value)}), false)::int" for value in values)
    sql = f"select ({found}) / {len(values)} as value from d"
    return Query(f"{column}, [{', '.join(map(argument, values))}]", sql, "=", 1)


@metric(is_less_than="<", is_less_than_or_equal_to="<=", is_greater_than=">", is_greater_than_or_equal_to=">=")
def comparison(draw: Draw, variant: str) -> Query:
    first, second = draw.pair()
    test = in_order(f"{first} {variant} {second}", first, second)
    return share(draw, f"{first}, {second}{as_text(first)}", test, "fail")


@metric(pattern_match=(share, "", "fail"), pattern_mismatch_count=(bad_rows, "not", "pass"))
def pattern(draw: Draw, variant: tuple[Form, str, str]) -> Query:
    form, negation, nulls = variant
    column = draw.column("text text small big")
    regex = draw.choice([r"\d", r"^\w+$", r"^.$", r"^$", r"1.*[2-5]$", r"é|^-", r"(?i)^a\b"])
    return form(draw, f"{column}, '{regex}'", f"{negation} regexp_matches({column}::text, '{regex}')", nulls)


# The manual gives no patterns for these. The following agree with Deequ's on the words of `tables`.
@metric(
    contains_email=r"\w@\w+\.\w",
    contains_url=r"(https?|ftp)://\w",
    contains_credit_card_number=r"\b4\d{15}\b",
    contains_social_security_number=r"\b[1-5]\d\d-\d\d-\d{4}\b|\d{9}",
)
def contains(draw: Draw, variant: str) -> Query:
    column = draw.column("text")
    return share(draw, column, f"regexp_matches({column}, '{variant}')", "fail")


@metric("has_format")
def has_format(draw: Draw) -> Query:
    column, label = draw.column("text"), "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
    formats = {"hostname": rf"{label}(\.{label})*", "uuid": r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"}
    name = draw.choice(sorted(formats))
    return share(draw, f"{column}, {name}", f"regexp_full_match({column}, '{formats[name]}')", "pass")


@metric("length_count")
def length_count(draw: Draw) -> Query:
    column, condition = draw.column("text small big"), f"{draw.choice(OPERATORS)} {draw.choice([0, 1, 4, 12])}"
    return bad_rows(draw, f"{column}, '{condition}'", f"length({column}::text) {condition}", "pass")


@metric("time_range_count")
def time_range_count(draw: Draw) -> Query:
    column = draw.column("date time")
    begin, end = (str(value)[:19] for value in draw.values(column, 2))
    inside = f"date_trunc('second', {column}::timestamp) between '{begin}' and '{end}'"
    sql = f"select {count(inside)} as value, count(*) - value as failing from d"
    return Query(f"{column}, '{begin}', '{end}'", sql, ">", 0)
