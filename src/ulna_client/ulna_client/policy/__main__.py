import sys

from ulna_client.errors import ClientError
from ulna_client.policy.cli import policy

try:
    sys.exit(policy(sys.argv[1:]))
except ClientError as error:
    sys.exit(f"ulna: {error}")
except KeyboardInterrupt:
    sys.exit(130)
