"""A private Dovecot with one user, whose INBOX is the Maildir `box` in its folder."""

import grp
import imaplib
import pwd
import shutil

from .certificates import Certificate
from .ports import Port
from .process import Command
from .server import Server

USER, PASSWORD = "bounces", 'an "example" password'

_CONFIG = """\
base_dir = {directory}/run
state_dir = {directory}/state
log_path = {directory}/mail.log
protocols = imap
listen = 127.0.0.1
default_internal_user = {owner.pw_name}
default_internal_group = {group}
default_login_user = {owner.pw_name}
auth_failure_delay = 0
{settings}
ssl_cert = <{directory}/cert.pem
ssl_key = <{directory}/key.pem
mail_location = maildir:{directory}/box
passdb {{
  driver = passwd-file
  args = {directory}/users
}}
userdb {{
  driver = static
  args = uid={owner.pw_uid} gid={owner.pw_gid} home={directory}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


class Dovecot(Server):
    """Plain on `port`, and with implicit TLS on `tls_port`."""

    def __init__(self, certificate: Certificate, settings: str = "") -> None:
        super().__init__()
        self._settings = settings
        self._tls_port = Port()
        self.tls_port = self._tls_port.number
        shutil.copyfile(certificate.cert_file, self.directory / "cert.pem")
        shutil.copyfile(certificate.key_file, self.directory / "key.pem")
        (self.directory / "users").write_text(f"{USER}:{{PLAIN}}{PASSWORD}\n")

    def _prepare(self) -> Command:
        owner = pwd.getpwnam(self.directory.owner())
        config = self.directory / "dovecot.conf"
        config.write_text(_CONFIG.format(
            directory=self.directory, owner=owner, group=grp.getgrgid(owner.pw_gid).gr_name,
            port=self.port, tls_port=self.tls_port, settings=self._settings))
        return ["dovecot", "-F", "-c", config]

    def close(self) -> None:
        self.stop()  # which, unlike a crash, ends its children too
        super().close()
        self._tls_port.close()

    def connect(self) -> imaplib.IMAP4:
        client = imaplib.IMAP4("127.0.0.1", self.port)
        client.login(USER, PASSWORD)
        return client
