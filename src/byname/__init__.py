"""Find what people are talking about in forums and tweets, whatever they call it."""
