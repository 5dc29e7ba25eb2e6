run-held = nije agentova greška: { $reason }
run-target-fails = ciljna grana pada i bez ovog rada ({ $reason }); rad se ponovo proverava kad se grana pomeri
run-asks = čeka odgovor: { $question }
run-blocked = Agent kaže da je blokiran: { $why }
run-nothing-to-do = Agent kaže da nema šta da se uradi: { $why }
run-landed = spojen kao { $commit }
run-landed-unchecked = spojen kao { $commit }, bez provere: odobren je, a nijedna provera nije pokrenuta
run-reverted = poništen commitom { $commit }
run-revert-failed = poništavanje nije spojeno: { $reason }
run-revert-conflict = u sukobu je sa kasnijim radom, ili više nema šta da se poništi
run-planned = u backlog je dodato: { $count ->
    [one] { $count } task
    [few] { $count } taska
   *[other] { $count } taskova
  }
run-no-plan = planer nije predložio nijedan task
run-interrupted = prekinut; pokušaj nije potrošen
run-cap-reached = agent je dostigao granicu potrošnje
run-usage-limit = dostignuto je provajderovo ograničenje korišćenja
run-balks = ništa nije uradio na { $count } zadatka zaredom; pokrenite ga ručno da proverite prijavu i podešavanja. Poslednji put: { $reason }
run-overage = kvota pretplate je potrošena, a dalji rad bi se dodatno plaćao
run-quota-spent = danas je potrošeno { $percent }% nedeljne kvote, koliko budget.day_quota i dozvoljava
run-over-budget = potrošio je ${ $spent } od budžeta od ${ $budget } (budget.task_usd); novi pokušaj nastavlja od urađenog
run-conversation-lost = agentov razgovor nije mogao da se nastavi; pokušaj nije potrošen
run-lost = agent je prekinut spolja; rad je sačuvan i pokušaj nije potrošen
run-disk-full = disk je bio pun; rad agenta je sačuvan i pokušaj nije potrošen
run-lost-too-often = njegov agent je izgubljen { $count } puta
run-review = provere su prošle i rad čeka vaš pregled
run-unchecked = nijedna provera nije podešena ni prepoznata, pa rad čeka vaš pregled
run-guarded = zaštita je reagovala: { $findings }
run-sent-back = uloga checker je vratila rad: { $reasons }
run-inspection-failed = provere su prošle, ali uloga checker nije dala ocenu
run-inspection-unpaid = provere su prošle, ali je budžet zadatka od ${ $budget } potrošen pre nego što je uloga checker dala ocenu
run-no-change = agent nije ništa promenio
run-no-change-denied = agent nije ništa promenio, a odbijeno mu je { $denial }
run-all-left-out = agent nije promenio ništa što može da se spoji; izostavljeno: { $files }
run-already-there = agent nije promenio ništa što ciljna grana već nema
run-conflict = rad je u sukobu sa ciljnom granom u { $files }
run-landing-waits = provere su prošle, ali spajanje čeka: { $why }
run-status-edited = status mu je u fajlu promenjen u { $state }; urađeno je sačuvano
run-moved = ručno je premešten u { $state }; urađeno je sačuvano
run-deleted = task je obrisan
run-renamed = fajl taska je sada { $file } i rad se nastavlja tamo
run-rival-text = rad je prošao, ali { $file } je kopija taska sa drugim tekstom; ostavite samo taj fajl da bi agent nastavio po njemu, ili odobrite rad kakav jeste
run-text-gone = teksta taska nema u radnoj kopiji
run-set-aside = git nije mogao da sačuva agentove fajlove ({ $cause }); čuvaju se u { $folder }
