"""The nouns that every layer shares: settings, outcomes and errors."""

VERSION = "0.1.0"
