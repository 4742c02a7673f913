"""Bounce light and a grade for frames that have no world behind them: arrays in, arrays out."""
