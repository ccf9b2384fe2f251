"""Commands for the server, its accounts and webhooks, and reports."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from tamperlens.api.errors import WrongCall
from tamperlens.cli import terminal
from tamperlens.cli.terminal import count, open_store, say

app = typer.Typer()
token, user, webhook = (typer.Typer(no_args_is_help=True, rich_markup_mode=None) for _ in range(3))
app.add_typer(token, name="token", help="Create, list and revoke API tokens.")
app.add_typer(user, name="user", help="Add, change and remove the people who sign in.")
app.add_typer(webhook, name="webhook", help="Say where finished cases and decisions are announced.")

Role = Annotated[Literal["submitter", "reviewer", "admin"], typer.Option()]


def _actor() -> str:
    from tamperlens.store import audit

    return audit.operator()


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N")] = 8000,
    host: Annotated[str, typer.Option(help="Past loopback, put a proxy with TLS in front.")] = "127.0.0.1",
    jobs: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Files to screen at once: one for each core, or none with a broker."),
    ] = None,
) -> None:
    """Serve the HTTP API and the review pages. With no broker set, also work the queue."""
    from tamperlens.config import logs
    from tamperlens.queue import dispatch
    from tamperlens.server import app as server
    from tamperlens.services import scan
    from tamperlens.store.accounts import users

    logs.to_standard_error()
    terminal.warn_of_broken_plugins()
    with open_store() as store, server.listen(host, port) as listening:
        if broker_url := store.settings.broker_url:
            dispatch.dispatcher(broker_url)
        application = server.create_app(store, (0 if broker_url else scan.cores()) if jobs is None else jobs)
        say(f"Serving on http://{f'[{host}]' if ':' in host else host}:{listening.getsockname()[1]}")
        with store.read() as connection:
            if not users.list_users(connection) and not users.list_tokens(connection):
                say("Nobody can sign in yet. Run: tamperlens user add NAME --role admin")
        server.serve(application, listening)


@token.command("create")
def create_token(name: str, role: Role) -> None:
    """Print a new token, which cannot be read again. Tokens of one name own the same cases."""
    from tamperlens.store.accounts import users

    with open_store() as store:
        print(users.create_token(store, name, role, _actor())[1])


@token.command("list")
def list_tokens() -> None:
    """List the tokens in force."""
    from tamperlens.services.reports.templating import moment
    from tamperlens.store.accounts import users

    with open_store() as store, store.read() as connection:
        rows = [(t.id, t.name, t.role, moment(t.created_at)) for t in users.list_tokens(connection)]
    terminal.show(terminal.table(["Id", "Name", "Role", "Created"], rows))


@token.command("revoke")
def revoke_token(id_or_name: str) -> None:
    """Revoke one token by its id, or all of a name's."""
    from tamperlens.store.accounts import users

    with open_store() as store:
        say(f"Revoked {count(users.revoke_tokens(store, id_or_name, _actor()), 'token')}.")


def _password() -> str:
    """Never an argument, which other users and the shell's history would see."""
    if sys.stdin.isatty():
        return typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    return sys.stdin.readline().rstrip("\r\n")


@user.command("add")
def add_user(name: str, role: Role) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    from tamperlens.store.accounts import users

    with open_store() as store:
        users.add_user(store, name, role, _password(), _actor())
    say(f"Added {name}.")


@user.command("list")
def list_users() -> None:
    """List the users."""
    from tamperlens.store.accounts import users

    with open_store() as store, store.read() as connection:
        terminal.show(terminal.table(["Name", "Role"], [(u.name, u.role) for u in users.list_users(connection)]))


@user.command("password")
def change_password(name: str) -> None:
    """Set a user's password, which signs them out everywhere and lifts a lock-out."""
    from tamperlens.store.accounts import users

    with open_store() as store:
        users.change_user(store, name, _actor(), password=_password())


@user.command("change")
def change_role(name: str, role: Role) -> None:
    """Change a user's role. Their tokens keep no higher one, and a submitter no webhook for others' cases."""
    from tamperlens.store.accounts import users

    with open_store() as store:
        tokens, webhooks = users.change_user(store, name, _actor(), role=role)
    say(f"Changed {name}'s role, lowered {count(tokens, 'token')} to it, and removed {count(webhooks, 'webhook')}.")


@user.command("remove")
def remove_user(name: str) -> None:
    """Remove a user, with their tokens and the webhooks they own or added. A later namesake gets no case."""
    from tamperlens.store.accounts import users

    with open_store() as store:
        tokens, webhooks = users.remove_user(store, name, _actor())
    say(f"Removed {name}, with {count(tokens, 'token')} and {count(webhooks, 'webhook')}.")


@webhook.command("add")
def add_webhook(
    url: str,
    submitter: Annotated[str | None, typer.Option(metavar="NAME", help="Tell it only of this one's cases.")] = None,
    decisions: Annotated[bool, typer.Option(help="Tell it of reviewers' decisions too.")] = True,
) -> None:
    """Add a webhook, and print the secret that its messages are signed with."""
    from tamperlens.store.accounts import webhooks

    with open_store() as store:
        id, secret = webhooks.add(store, url, submitter, _actor(), decisions)
    say(f"Added the webhook {id}. Its secret, which is not shown again:")
    print(secret)


@webhook.command("list")
def list_webhooks() -> None:
    """List the webhooks, and the messages that have not been delivered."""
    from tamperlens.store.accounts import webhooks

    with open_store() as store, store.read() as connection:
        hooks, backlogs = webhooks.listing(connection), webhooks.backlogs(connection)
    listed = [(h.id, h.url, h.submitter or "all", "yes" if h.decisions else "no") for h in hooks]
    terminal.show(terminal.table(["Id", "URL", "Submitter", "Decisions"], listed))
    if backlogs:
        rows = [(b.url or b.listener, b.waiting, b.given_up, b.error) for b in backlogs]
        terminal.show("", terminal.table(["For", "Waiting", "Given up", "Cause"], rows))


@webhook.command("remove")
def remove_webhook(id: str) -> None:
    """Remove a webhook, and the messages that wait for it."""
    from tamperlens.store.accounts import webhooks

    with open_store() as store:
        webhooks.remove(store, id, _actor())


@webhook.command("retry")
def retry_deliveries() -> None:
    """Have the workers send every message that has failed again."""
    from tamperlens.store.accounts import webhooks

    with open_store() as store:
        say(f"{count(webhooks.retry(store, _actor()), 'message')} due again.")


@app.command()
def report(
    reference: Annotated[str, typer.Argument(metavar="REF", help="The case's reference or id.")],
    output: Annotated[
        Path, typer.Option(metavar="FILE", help="Ends in .pdf or .html. In a folder, a PDF is named after the case.")
    ] = Path(),
) -> None:
    """Write a case's screening report."""
    from tamperlens.services import reports
    from tamperlens.services.previews.renderer import PreviewRenderer

    if (suffix := ".pdf" if output.is_dir() else output.suffix.lower()) not in (".pdf", ".html"):
        raise WrongCall("The report's name must end in .pdf or .html.")
    with open_store() as store, PreviewRenderer(store) as renderer:
        case = terminal.one_case(store, reference)
        made = reports.render(renderer, case.id, "pdf" if suffix == ".pdf" else "html", _actor())
    if output.is_dir():
        output /= reports.file_name(case.reference, "pdf")
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(made)
    say(f"Wrote {output}." + (" The case is still being screened, as the report says." if case.open_jobs else ""))
