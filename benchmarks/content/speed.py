"""The CPU time of reading pictures, against stock RapidOCR and the yardstick. It needs `pip install rapidocr`."""

import re
import time
from collections import Counter

import numpy as np

import tamperlens
from harness.yardstick import yardstick
from tamperlens.testing.running import analyze_pages
from tamperlens.toolkit.ocr import read_words
from tamperlens_content import Content
from training.content.specimens import specimen

A4_DPI = 200


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def amounts(texts):
    return Counter(re.findall(r"\d{1,3}[.,]\d\d\b", " ".join(texts)))


def compare(paths):
    from rapidocr import RapidOCR

    threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    stock = RapidOCR(params={**threads, "Global.log_level": "error"})
    a4 = np.asarray(specimen("invoice", 0).picture(A4_DPI))
    for warm_up in (stock, read_words, yardstick):
        warm_up(a4[:600])
    totals = Counter()
    for path in paths:
        page = next(iter(tamperlens.read(path)))
        theirs, stock_seconds = timed(stock, np.ascontiguousarray(page.rgb[..., ::-1]))
        ours, seconds = timed(read_words, page.rgb)
        their_amounts = amounts(theirs.txts or ())
        totals.update(
            stock=stock_seconds,
            ours=seconds,
            content=timed(analyze_pages, Content(), [page])[1],
            yardstick=timed(yardstick, a4)[1],
            amounts=their_amounts.total(),
            same=(their_amounts & amounts(word.text for word in ours)).total(),
        )
    for name in ("stock", "ours", "content"):
        print(f"{name:8} {totals[name] / len(paths):.2f} s a page, {totals[name] / totals['yardstick']:.1f} yardsticks")
    print(
        f"{totals['stock'] / totals['ours']:.1f} times as fast; {totals['same']} of {totals['amounts']} amounts alike"
    )
