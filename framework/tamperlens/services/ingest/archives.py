from tamperlens.formats.zip import DAMAGE, TooManyFiles, damaged, is_archive, members

__all__ = ["DAMAGE", "TooManyFiles", "damaged", "is_archive", "members"]
