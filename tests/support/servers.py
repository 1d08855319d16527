"""Real S3 servers on loopback."""

import contextlib
import os
import subprocess
import urllib.request

from support.tools import free_port, module, program, wait_until

ACCESS_KEY, SECRET_KEY = "tests-access-key", "tests-secret-key"


class S3Server:
    bucket = "tests"

    def __init__(self, endpoint):
        self.endpoint = endpoint
        self.environment = {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        }
        self.client = module("boto3").client(
            "s3",
            endpoint_url=endpoint,
            aws_access_key_id=ACCESS_KEY,
            aws_secret_access_key=SECRET_KEY,
            region_name="us-east-1",
        )
        self.client.create_bucket(Bucket=self.bucket)


def answers(url):
    try:
        return urllib.request.urlopen(url, timeout=2).status == 200
    except OSError:
        return False


@contextlib.contextmanager
def run_minio(folder):
    address = f"127.0.0.1:{free_port()}"
    environment = os.environ | {
        "MINIO_ROOT_USER": ACCESS_KEY,
        "MINIO_ROOT_PASSWORD": SECRET_KEY,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    command = [program("minio"), "server", "--quiet", "--address", address, folder]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: answers(f"http://{address}/minio/health/cluster"), "MinIO")
            yield S3Server(f"http://{address}")
        finally:
            process.kill()
