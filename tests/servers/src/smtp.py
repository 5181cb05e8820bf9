"""Runs aiosmtpd for `smtp.rs`, and writes each message that it takes to mail.jsonl."""

import asyncio
import email
import email.policy
import json
import ssl
import sys
from pathlib import Path
from typing import Any

from aiosmtpd.smtp import SMTP, AuthResult

port, security, user, password, closed_mailbox, spam_word = sys.argv[1:]


class Handler:
    async def handle_RCPT(self, _server: Any, _session: Any, envelope: Any, address: str, _options: Any) -> str:
        if Path("busy").exists():
            return "451 4.7.1 Try again later"
        if address == closed_mailbox:
            return "550 5.1.1 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server: Any, _session: Any, envelope: Any) -> str:
        return take(envelope.rcpt_tos, envelope.content)


def take(recipients: list[str], content: bytes) -> str:
    if b"\n" in content.replace(b"\r\n", b""):
        return "550 5.5.2 Bare LF received"
    message = email.message_from_bytes(content, policy=email.policy.default)
    text = message.get_content().replace("\r\n", "\n")
    if spam_word in text:
        return "554 5.7.1 Rejected as spam"
    mail = {
        "recipients": recipients,
        "headers": {name.lower(): str(value) for name, value in message.items()},
        "text": text,
        "defects": len(message.defects) + sum(len(value.defects) for value in message.values()),
    }
    with open("mail.jsonl", "a") as file:
        file.write(json.dumps(mail) + "\n")
    return "250 OK"


def authenticate(_server: Any, _session: Any, _envelope: Any, _mechanism: str, given: Any) -> Any:
    return AuthResult(success=(given.login, given.password) == (user.encode(), password.encode()), handled=False)


async def serve() -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert.pem", "key.pem")
    login = {"authenticator": authenticate, "auth_required": True}
    options: dict[str, dict[str, Any]] = {
        "Relay": {},
        "StartTls": {**login, "tls_context": tls, "require_starttls": True, "auth_exclude_mechanism": ["LOGIN"]},
        # aiosmtpd knows only of the TLS that it starts itself.
        "Implicit": {**login, "auth_require_tls": False, "auth_exclude_mechanism": ["PLAIN"]},
    }
    server = await asyncio.get_running_loop().create_server(
        lambda: SMTP(Handler(), hostname="mail.example.com", **options[security]),
        "127.0.0.1",
        int(port),
        ssl=tls if security == "Implicit" else None,
    )
    await server.serve_forever()


asyncio.run(serve())
