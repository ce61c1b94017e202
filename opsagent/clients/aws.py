"""Signs requests with SigV4. AWS's own library finds the keys and does the signing."""

from dataclasses import dataclass, field
from typing import Any, ClassVar
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from requests import PreparedRequest

from opsagent.config.endpoint import SigV4
from opsagent.config.tokens import CredentialError
from opsagent.core import issued

try:
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import EnvProvider
    from botocore.exceptions import BotoCoreError, ClientError
    from botocore.session import Session
except ImportError:
    raise CredentialError("sigv4 needs the extra `aws`. In the checkout, run: pip install '.[aws]'") from None


@dataclass(frozen=True)
class Keys:
    # AWS answers 403 to a session that has expired.
    REFUSALS: ClassVar[tuple[int, ...]] = (401, 403)
    keys: Any = field(repr=False)
    service: str
    region: str

    def sign(self, request: PreparedRequest) -> None:
        # requests writes a space as +, which AWS reads as a space and botocore would sign as a plus.
        parts = urlsplit(request.url or "")
        query = urlencode(parse_qsl(parts.query, keep_blank_values=True), quote_via=quote)
        request.url = parts._replace(query=query).geturl()
        signed = AWSRequest(request.method, request.url, data=request.body)
        auth = SigV4Auth(self.keys, self.service, self.region)
        if self.service == "aoss":  # OpenSearch Serverless wants the body's hash as a header too
            signed.headers["X-Amz-Content-SHA256"] = auth.payload(signed)
        auth.add_auth(signed)
        request.headers.update(signed.headers.items())


def find_keys(sigv4: SigV4, service: str, env: dict[str, str]) -> Keys:
    """Where the `aws` command would. botocore itself does not see the variables that .env sets."""
    try:
        found = None if sigv4.profile else EnvProvider(environ=env).load()
        if not found:
            session = Session(profile=sigv4.profile or env.get("AWS_PROFILE"))
            session.set_config_variable("region", sigv4.region)
            found = session.get_credentials()
        keys = found and found.get_frozen_credentials()
    except (BotoCoreError, ClientError, OSError, RuntimeError, ValueError) as error:
        raise CredentialError(f"sigv4 could not get AWS credentials: {str(error).rstrip('.')}") from None
    if not keys:
        raise CredentialError(
            "sigv4 found no AWS credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or sigv4.profile"
        )
    issued.remember(keys.access_key, keys.secret_key, keys.token or "")
    return Keys(keys, sigv4.service or service, sigv4.region)
