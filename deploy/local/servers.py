"""Real PostgreSQL, Valkey and MinIO on loopback, with their data in one folder."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
import redis
from psycopg import sql

from deploy.local.process import Process, fetch, free_port
from deploy.local.programs import install

USER = "regionseek"
PACKAGES = ("postgresql=17", "valkey-server", "minio-server")


@contextmanager
def temporary_servers() -> Iterator[Servers]:
    """Their folder is removed unless something fails."""
    folder = Path(tempfile.mkdtemp(prefix="regionseek-servers-"))
    folder.chmod(0o711)  # as root, PostgreSQL runs as another user
    with Servers(folder) as servers:
        yield servers
    shutil.rmtree(folder)


class Servers:
    def __init__(self, folder: Path) -> None:
        self.folder, self._programs = folder, install(*PACKAGES)
        secret = folder / "password"
        if not secret.exists():
            secret.touch(0o600)
            secret.write_text(secrets.token_hex(16))
        self.password = secret.read_text()
        self.postgres_port, self.valkey_port, self.minio_port = free_port(), free_port(), free_port()
        self.redis_url = f"redis://:{self.password}@127.0.0.1:{self.valkey_port}"
        self.postgres, self.valkey, self.minio = self._postgres(), self._valkey(), self._minio()
        self.all = (self.postgres, self.valkey, self.minio)

    def __enter__(self) -> Servers:
        try:
            for process in [process.start() for process in self.all]:
                process.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.all:
            process.stop()

    def installation(self, name: str) -> dict[str, str]:
        """The variables that name a database and a bucket of its own."""
        with psycopg.connect(self._database_url("postgres"), autocommit=True) as db:
            if not db.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone():
                db.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
        return {
            "REGIONSEEK_DATABASE_URL": self._database_url(name),
            "REGIONSEEK_REDIS_URL": self.redis_url,
            "REGIONSEEK_S3_ENDPOINT": f"http://127.0.0.1:{self.minio_port}",
            "REGIONSEEK_S3_ACCESS_KEY": USER,
            "REGIONSEEK_S3_SECRET_KEY": self.password,
            "REGIONSEEK_S3_BUCKET": name,
        }

    def _database_url(self, name: str) -> str:
        return f"postgresql://{USER}:{self.password}@127.0.0.1:{self.postgres_port}/{name}"

    def _postgres(self) -> Process:
        data = self.folder / "postgres"
        as_whom: dict[str, Any] = {"user": "nobody", "cwd": "/"} if os.getuid() == 0 else {}  # it refuses root
        if not data.exists():
            data.mkdir(0o700)
            read, write = os.pipe()
            os.write(write, self.password.encode())
            os.close(write)
            if as_whom:
                shutil.chown(data, "nobody")
                os.fchmod(read, 0o444)
            setup = ["-D", data, "-U", USER, "-A", "scram-sha-256", "--pwfile=/dev/stdin", "-E", "UTF8", "--no-locale"]
            subprocess.run(
                [self._programs / "initdb", *setup], stdin=read, stdout=subprocess.DEVNULL, check=True, **as_whom
            )
            os.close(read)
        options = ["-D", data, "-h", "127.0.0.1", "-p", self.postgres_port, "-k", "", "-N", 300]
        ready = [str(self._programs / "pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(self.postgres_port)]
        return Process(
            [self._programs / "postgres", *options],
            self.folder / "postgres.log",
            lambda: subprocess.run(ready).returncode == 0,
            stop_signal=signal.SIGINT,
            **as_whom,
        )

    def _valkey(self) -> Process:
        def answers() -> bool:
            try:
                return bool(redis.Redis.from_url(self.redis_url, retry=None).ping())
            except redis.RedisError:
                return False

        settings = self.folder / "valkey.conf"
        settings.touch(0o600)
        settings.write_text(f'bind 127.0.0.1\nport {self.valkey_port}\nrequirepass {self.password}\nsave ""\n')
        return Process(
            [self._programs / "valkey-server", settings], self.folder / "valkey.log", answers, cwd=self.folder
        )

    def _minio(self) -> Process:
        data = self.folder / "minio"
        data.mkdir(0o700, exist_ok=True)
        quiet = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off"}
        return Process(
            [self._programs / "minio", "server", data, "--address", f"127.0.0.1:{self.minio_port}"],
            self.folder / "minio.log",
            lambda: fetch(self.minio_port, "/minio/health/cluster") is not None,
            quiet
            | {"MINIO_ROOT_USER": USER, "MINIO_ROOT_PASSWORD": self.password, "HOME": str(data), "PATH": os.defpath},
        )
