import pathlib
import sys

HERE = pathlib.Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "src"))
VISITS = [int(each.read_text()) for each in sorted(HERE.glob("data/*.txt"))]
