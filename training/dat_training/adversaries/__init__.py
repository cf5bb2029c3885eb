"""The discriminators that strip the key from z, and Eq 2 and 3. They serve either backbone."""
