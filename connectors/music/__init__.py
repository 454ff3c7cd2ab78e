"""What the music sources share: the crawl of a listening service, and the reading of exported plays."""
