"""Photographs and invented receipts, as pages."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage import data

from tamperlens import Page

ITEMS = ["Coffee beans", "Olive oil", "Batteries", "Notebook", "Light bulb", "Shampoo"]


def photo(name="chelsea"):
    return getattr(data, name)()


def page(rgb, kind="photo", **facts):
    return Page(rgb, kind=kind, **facts)


def printed(lines, width=520, size=22):
    """Lines of (left, right) text, as a program would draw them."""
    sheet = Image.new("RGB", (width, 60 + round(1.6 * size) * len(lines)), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(size)
    for row, (left, right) in enumerate(lines):
        top = 30 + round(1.6 * size) * row
        draw.text((30, top), left, "black", font)
        draw.text((width - 30, top), right, "black", font, anchor="ra")
    return np.array(sheet)


def receipt(number=10482, date="14/03/2025", total="86.40"):
    prices = ["12.90", "18.50", "7.25", "9.80", "21.45", "16.50"]
    head = [("HARBOUR STREET STORES", ""), ("41 Harbour Street", "Tel 5550 1839"), (f"Receipt {number}", date)]
    return printed([*head, *zip(ITEMS, prices, strict=True), ("TOTAL", total), ("Thank you for your visit", "")])


def scanned(rgb, seed):
    """One pass through a scanner. Equal seeds give one capture, with the same slant and grain."""
    rng = np.random.default_rng(seed)
    height, width = rgb.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-1.5, 1.5), rng.uniform(0.96, 1))
    sheet = cv2.GaussianBlur(cv2.warpAffine(rgb, turn, (width, height), borderValue=(255,) * 3), (0, 0), 0.7)
    return np.clip(0.85 * sheet + 15 + rng.normal(0, 3, (height, width, 1)), 0, 255).astype(np.uint8)
