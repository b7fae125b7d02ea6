"""A database's columns, indexes and constraints, in no order."""

import re
import sqlite3
from contextlib import closing

import psycopg

# A constraint keeps the name that it was made with, which tells how it came to be.
POSTGRES = [
    """
    SELECT table_name, column_name, data_type, character_maximum_length, is_nullable,
           split_part(column_default, '::', 1), collation_name, generation_expression
    FROM information_schema.columns WHERE table_schema = 'public'
    """,
    "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
    """
    SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint
    WHERE connamespace = 'public'::regnamespace
    """,
]


def schema_of(stack):
    if url := stack.environment.get("DATABASE_URL"):
        with psycopg.connect(url) as database:
            return {row for query in POSTGRES for row in database.execute(query)}
    with closing(sqlite3.connect(stack.data_dir / "augur.sqlite3")) as database:
        made = database.execute("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL")
        return {
            (name, part)
            for name, sql in made
            for part in (
                re.split(r', (?="|CONSTRAINT )', sql.partition("(")[2].removesuffix(")"))
                if sql.startswith("CREATE TABLE")
                else [sql]
            )
        }
