"""Write docs/result.schema.json from the types of the results."""

from pathlib import Path

from monai_dental.io.result_json import result_schema
from monai_dental.io.typed_json import write_json

if __name__ == "__main__":
    write_json(result_schema(), Path(__file__).parents[1] / "docs" / "result.schema.json")
