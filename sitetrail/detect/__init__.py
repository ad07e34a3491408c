"""The rules that guess: actions, walls, endless addresses, session ids and soft 404s. No I/O."""
