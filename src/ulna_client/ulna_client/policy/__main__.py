import sys

from ulna_client.cli import main

sys.exit(main(["policy", *sys.argv[1:]]))
