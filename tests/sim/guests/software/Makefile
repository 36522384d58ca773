both: first.sorted second.sorted
	cat $^ >$@

%.sorted: %.txt
	sort $< >$@
