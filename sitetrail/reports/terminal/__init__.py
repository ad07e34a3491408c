"""The answers of `status`, `why`, `audit` and `diff`, in words and as JSON."""
