"""`mosvm report`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from pyomo_mosvm.cli import options as o

Page = Annotated[
    Path | None, o.option("Output", "--out-file", "FILE", "Where to write it. Default: report.html in RUN.")
]


def report(run: o.Run, out_file: Page = None, out: o.OutAsFile = None) -> None:
    """Write the result of front, fit or select as one HTML page that needs no network, and print its path."""
    from pyomo_mosvm.report.html import page
    from pyomo_mosvm.results.folder import CERTIFICATE, FRONT, REPORT
    from pyomo_mosvm.results.front import load_front
    from pyomo_mosvm.runtime.files import replacing, sole_writer, writable_folder
    from pyomo_mosvm.settings.synonyms import either

    folder = run if run.is_dir() else run.parent
    # The page and the certificate of replaced-front.json are replaced-report.html and replaced-certificate.gz.
    prefix = run.name.removesuffix(FRONT) if run.name in (f"replaced-{FRONT}", f"unsaved-{FRONT}") else ""
    path = either("out_file", out_file, "out", out) or folder
    path = path / f"{prefix}{REPORT}" if path.is_dir() else path
    with sole_writer(folder) if run.exists() and path == folder / REPORT else nullcontext():
        front = load_front(run)
        has_certificate = front.settings.certify and (folder / f"{prefix}{CERTIFICATE}").is_file()
        writable_folder(path.parent)
        with replacing(path) as file:
            file.write(page(front, has_certificate).encode(errors="replace"))
    print(path)
