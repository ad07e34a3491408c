"""The nouns that every layer shares: settings, outcomes, stored lines and errors."""

VERSION = "0.3.0"
