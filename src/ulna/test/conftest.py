import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "ulna_bringup" / "test"))  # real processes
