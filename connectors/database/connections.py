"""ADBC connections whose errors contain no part of the database's URL."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from adbc_driver_manager import Error as AdbcError
from adbc_driver_manager.dbapi import Connection

from connectors.database.urls import DatabaseUrl, PostgresqlUrl, create_database_error
from connectors.errors import SourceError, TemporaryError

CONNECT_TIMEOUT_SECONDS = 10
# SQLSTATE prefixes: connection lost, deadlock or serialization failure, out of resources, lock timeout, shutdown.
TEMPORARY_SQLSTATES = ("08", "40", "53", "55P03", "57P")
# libpq's connection errors quote the URL's parts, and with an unescaped `@` or `/` those include the password.
# So only these fixed phrases are reported: phrase -> (error type, explanation).
CONNECTION_FAILURES = {
    "Connection refused": (TemporaryError, "the connection was refused. Check that the server is running"),
    "timeout expired": (TemporaryError, "the connection timed out"),
    "could not translate host name": (TemporaryError, "the host name was not found"),
    "the database system is": (TemporaryError, "the server is starting or stopping"),
    "too many clients": (TemporaryError, "the server has too many clients"),
    "authentication failed": (SourceError, "authentication failed. Check the user name and password"),
    "no password supplied": (SourceError, "the server requires a password"),
    "pg_hba.conf": (SourceError, "the server's pg_hba.conf does not admit this client"),
    "does not exist": (SourceError, "the database, role or certificate file does not exist"),
    "permission denied": (SourceError, "the role may not connect to this database"),
    "SSL": (SourceError, "TLS negotiation failed. Check sslmode and the certificates"),
    "invalid": (SourceError, "the URL is malformed. Percent-encode any @, / or % in the password"),
}


@contextmanager
def open_connection(url: DatabaseUrl) -> Iterator[Connection]:
    """Yield a writable connection to PostgreSQL or SQLite, with autocommit off.

    Raises:
        TemporaryError: The server is unreachable, or a statement in the block failed in a way worth retrying.
        SourceError: Any other ADBC error, in connecting or in the block.
    """
    try:
        with _connect_driver(url) as connection:
            yield connection
    except AdbcError as error:
        raise _convert_statement_error(url, error) from None


def _connect_driver(url: DatabaseUrl) -> Connection:
    if not isinstance(url, PostgresqlUrl):
        return import_module("adbc_driver_sqlite.dbapi").connect(str(url.path))
    address = url.secret
    if "connect_timeout=" not in address:
        has_parameters = "?" in address.rpartition("@")[2]
        address += f"{'&' if has_parameters else '?'}connect_timeout={CONNECT_TIMEOUT_SECONDS}"
    try:
        return import_module("adbc_driver_postgresql.dbapi").connect(address)
    except AdbcError as error:
        error_type, explanation = next(
            (failure for phrase, failure in CONNECTION_FAILURES.items() if phrase in str(error)),
            (TemporaryError, "the server is unreachable or closed the connection"),
        )
    raise error_type(f"Cannot connect to the database in {url.variable}: {explanation}.")


def _convert_statement_error(url: DatabaseUrl, error: AdbcError) -> SourceError:
    details = {os.fsdecode(key): value for key, value in error.details}  # keys are bytes, though annotated as str
    message = details.get("PG_DIAG_MESSAGE_PRIMARY", b"").decode(errors="replace") or str(error)
    if isinstance(url, PostgresqlUrl):
        # An error with no SQLSTATE is libpq's own: the connection was lost.
        is_temporary = (error.sqlstate or "08").startswith(TEMPORARY_SQLSTATES)
    else:
        is_temporary = "is locked" in message
    return create_database_error(url, message, is_temporary=is_temporary)
