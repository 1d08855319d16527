"""Real database servers on loopback, each in a folder of its own."""

import contextlib
import copy
import os
import pwd
import select
import shutil
import signal
import socket
import socketserver
import subprocess
import tempfile
import threading
from pathlib import Path

from support.servers import make_certificate
from support.tools import free_port, program, wait_until

USER, PASSWORD = "tests", "tests-password"
# The path of MySQL's mysqld. If it is set, that server takes MariaDB's place in every test.
MYSQLD = os.environ.get("LAKEMOUNT_MYSQLD")
# Lets a foreign key refer to an index that isn't unique, as it may in MariaDB and in MySQL before 8.4.
ANY_INDEX = "/*!80400 SET restrict_fk_on_non_standard_key = OFF */;"


class Server:
    """`USER` may do anything. `client` and `environment` make a command that is logged in."""

    scheme = ""
    user, password = USER, PASSWORD

    def __init__(self):
        self.port = free_port()
        self.url = f"{self.scheme}://{USER}@127.0.0.1:{self.port}"
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(("PG", "MYSQL_"))}

    def client(self, database=None):
        raise NotImplementedError

    def run(self, text, database=None):
        text = text.encode() if isinstance(text, str) else text
        return subprocess.run(self.client(database), input=text, env=self.environment, capture_output=True, timeout=120)

    def sql(self, text, database=None):
        """Run statements that must succeed. Returns the rows as lines of tab-separated text."""
        done = self.run(text, database)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout.decode()

    def new_database(self):
        name = f"d{os.urandom(6).hex()}"
        self.sql(f"CREATE DATABASE {name}")
        return name

    def wait(self, process):
        def ready():
            assert process.poll() is None, f"the {self.scheme} server stopped"
            return self.run("SELECT 1").returncode == 0

        wait_until(ready, f"the {self.scheme} server")


class PostgreSQL(Server):
    scheme = "postgresql"

    def __init__(self):
        super().__init__()
        self.environment |= {"PGPASSWORD": PASSWORD}

    def client(self, database=None):
        login = ["-h", "127.0.0.1", "-p", str(self.port), "-U", USER, "-d", database or "postgres"]
        return [program("psql"), "-XqAt", "-F", "\t", "-v", "ON_ERROR_STOP=1", *login]


class MariaDB(Server):
    scheme = "mysql"

    def __init__(self, tls=False):
        super().__init__()
        self.environment |= {"MYSQL_PWD": PASSWORD}
        # MariaDB's client can't log in to MySQL if it asks for TLS and gets none.
        self.program = [program("mariadb"), "--no-defaults", "--local-infile", *([] if tls else ["--skip-ssl"])]

    def confined_to(self, database):
        """The server as a new user has it, who has all rights on that database and no other."""
        self.sql(f"CREATE USER {database} IDENTIFIED BY '{PASSWORD}'; GRANT ALL ON {database}.* TO {database}")
        confined = copy.copy(self)
        confined.user, confined.url = database, self.url.replace(f"//{USER}@", f"//{database}@")
        return confined

    def client(self, database=None):
        login = ["-h", "127.0.0.1", "-P", str(self.port), "-u", USER, *([database] if database else [])]
        return [*self.program, "-N", "--default-character-set=utf8mb4", *login]


@contextlib.contextmanager
def server_folder(as_root=False):
    """A folder, and the options of subprocess that run a program as its owner, who isn't root unless asked."""
    with tempfile.TemporaryDirectory(prefix="lakemount-database-") as folder:
        options = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0 and not as_root:
            nobody = pwd.getpwnam("nobody")
            shutil.chown(folder, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        yield Path(folder), options


@contextlib.contextmanager
def serving(server, command, options, stop):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            server.wait(process)
            yield server
        finally:
            process.send_signal(stop)


def give_certificate(server, folder, options):
    """Self-signed, so it is its own authority, and serves as a client's too."""
    server.certificate, server.key = make_certificate(folder)
    if "user" in options:
        shutil.chown(server.key, options["user"])


@contextlib.contextmanager
def run_postgresql(tls=False, fsync="off"):
    server = PostgreSQL()
    with server_folder() as (folder, options):
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        setup = ["-D", "data", "-U", USER, "--pwfile=password", "--auth=md5", "-E", "UTF8", "--locale=C", "--no-sync"]
        subprocess.run([program("initdb"), *setup], check=True, **options)
        # A zone far from UTC, so that code which depends on the session's shows it.
        settings = [f"--fsync={fsync}", "--timezone=Asia/Kathmandu", "--unix_socket_directories="]
        if tls:
            give_certificate(server, folder, options)
            settings += ["--ssl=on", f"--ssl_cert_file={server.certificate}", f"--ssl_key_file={server.key}"]
            settings += [f"--ssl_ca_file={server.certificate}"]
            rules = folder / "data/pg_hba.conf"
            rules.write_text(f"hostssl all secure all md5 clientcert=verify-ca\nhost all {USER} all md5\n")
        command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(server.port), *settings]
        with serving(server, command, options, signal.SIGQUIT):
            yield server


@contextlib.contextmanager
def run_mariadb(tls=False):
    """Any number can run at once."""
    server = MariaDB(tls)
    # MySQL lies among the tests' tools, in a home that another user may not enter.
    with server_folder(as_root=bool(MYSQLD)) as (folder, options):
        common = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}"]
        common += ["--innodb-flush-log-at-trx-commit=0", "--skip-name-resolve"]
        if MYSQLD:
            common += ["--user=root"] if os.geteuid() == 0 else []
            setup = [MYSQLD, *common, "--initialize-insecure"]
            start = [MYSQLD, *common, "--mysqlx=OFF", "--skip-log-bin", "--local-infile"]
            start += [] if tls else ["--tls-version="]
        else:
            common += ["--innodb-log-file-size=8M", "--debug-no-sync"]
            setup = [program("mariadb-install-db"), *common, "--skip-test-db"]
            start = [program("mariadbd"), *common]
        subprocess.run(setup, check=True, stderr=subprocess.DEVNULL if MYSQLD else None, **options)
        (folder / "init.sql").write_text(
            f"CREATE USER {USER} IDENTIFIED BY '{PASSWORD}';\nGRANT ALL ON *.* TO {USER} WITH GRANT OPTION;\n"
        )
        (folder / "init.sql").chmod(0o644)
        settings = [f"--socket={folder}/socket", f"--init-file={folder}/init.sql", "--default-time-zone=+05:45"]
        if tls:
            give_certificate(server, folder, options)
            settings += [
                f"--ssl-cert={server.certificate}",
                f"--ssl-key={server.key}",
                f"--ssl-ca={server.certificate}",
            ]
        command = [*start, "--bind-address=127.0.0.1", f"--port={server.port}", *settings]
        with serving(server, command, options, signal.SIGKILL):
            yield server


@contextlib.contextmanager
def run_pgbouncer(behind):
    """In transaction mode, with one connection to each database, which every client therefore shares."""
    server = PostgreSQL()
    with server_folder() as (folder, options):
        (folder / "users").write_text(f'"{USER}" "{PASSWORD}"\n')
        settings = f"listen_addr = 127.0.0.1\nlisten_port = {server.port}\nunix_socket_dir =\nauth_file = users\n"
        settings += "pool_mode = transaction\ndefault_pool_size = 1\n"
        (folder / "ini").write_text(f"[databases]\n* = host=127.0.0.1 port={behind.port}\n[pgbouncer]\n{settings}")
        with serving(server, [program("pgbouncer"), "ini"], options, signal.SIGKILL):
            yield server


class Relay(socketserver.ThreadingTCPServer):
    """Stands before a server. Each piece that passes goes through `up` or `down`, which may cut it off with b""."""

    daemon_threads = True

    def __init__(self, server, up=bytes, down=bytes):
        super().__init__(("127.0.0.1", 0), None)
        self.behind, self.up, self.down = server.port, up, down
        self.url = server.url.replace(str(server.port), str(self.server_address[1]))
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, client, _):
        with socket.create_connection(("127.0.0.1", self.behind)) as server, contextlib.suppress(OSError):
            while True:
                source = select.select([client, server], [], [])[0][0]
                data = (self.up if source is client else self.down)(source.recv(65536))
                if not data:
                    return
                (server if source is client else client).sendall(data)
