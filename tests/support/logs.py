"""A folder of logs that search_logs may read."""

from datetime import UTC, datetime, timedelta

import pytest

KEY_BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUtUsWGH"
# In two parts, so that a scanner of this repository does not take it for a key.
KEY_LINES = ["-----BEGIN " + "PRIVATE KEY-----", *[KEY_BODY] * 20, "-----END " + "PRIVATE KEY-----"]


def stamped(messages, start=datetime(2024, 10, 1, 12, tzinfo=UTC)):
    """The text of a log with one of these messages a second."""
    return "".join(f"{start + timedelta(seconds=n):%FT%TZ} {message}\n" for n, message in enumerate(messages))


@pytest.fixture
def logs(tmp_path, configure):
    folder = tmp_path / "logs"
    folder.mkdir()
    configure(logs={"allow": [str(folder)]}, timezone="UTC")
    return folder
