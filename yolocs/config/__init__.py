"""Typed settings. The flags, Python keywords and help texts all derive from one declaration of each."""
