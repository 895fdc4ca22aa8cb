version: 1
extends: so101
guard:
  limits: [cable_limit.py:Cable]
