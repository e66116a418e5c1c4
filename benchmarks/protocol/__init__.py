"""How fast the protocol carries draws, and how well `conform` reports planted mistakes."""
