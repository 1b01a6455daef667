"""The processes between rosh and bash, on pipes or on a terminal."""
