verify-setup = priprema
verify-accept = Provera { $command }
verify-cancelled = provere su otkazane
verify-and-more = { $names } i još { $count }
verify-unnamed-tests = { $count ->
    [one] { $count } test kome alat ne navodi ime
    [few] { $count } testa kojima alat ne navodi ime
   *[other] { $count } testova kojima alat ne navodi ime
}

verify-failed = { $check } ne prolazi: { $ending }
verify-markers = oznake konflikta su ostale u { $files }
verify-rewritten = priprema ili provera je izmenila praćene fajlove { $files }, pa ono što je prošlo nije ono što je u commit-u; unesite tu izmenu u commit ili podesite komandu da ne dira praćene fajlove
verify-writable = ako je sandbox odbio upis koji je potreban, dodajte ovo u kaos.toml: `{ $line }`
verify-missing-tool = na ovom računaru nema programa { $tool }; instalirajte ga ili ga dodajte u PATH koji ima kaosd
verify-port-taken = potreban port je zauzet; oslobodite ga ili neka provera koristi $PORT
verify-no-network = potreban server nije dostupan
verify-disk-full = disk je pun
verify-refused-write = sandbox odbija upis
verify-lost = izvršavanje nije stiglo do kraja, a rad za to nije kriv

verify-vanished = testovi sa osnove sada nedostaju, preskaču se ili padaju: { $tests }
verify-old-tests-fail = stari testovi više ne prolaze: kada se { $files } uzme sa osnove, ne prolazi: { $what }
verify-failure-hidden = provera se završava statusom 0 iako u njoj padaju ovi testovi: { $tests }
verify-accept-hollow = komanda iz polja Provera prolazi, a ne izvršava nijedan test: oni koje traži nedostaju ili se preskaču
verify-the-check = provera { $check }
verify-leak = vrednost ključa iz pass_env upisana je u { $files }
verify-protected = izmenjena je zaštićena putanja, što traži odobrenje čoveka: { $files }
verify-none-vanished = Nijedan test nije nestao
verify-renamed = Preimenovani testovi prolaze i u starom obliku: { $tests }
verify-old-tests-hold = Stari testovi i dalje prolaze kada se sa osnove uzme { $files }
verify-moved = Stari testovi su neizmenjeni premešteni iz { $files }
verify-allowed = Polje „Sme da menja” dozvoljava izmenu u { $files }
verify-waived = Odobrenje čoveka je zamenilo zaštite

verify-tests = { $passed }/{ $total } testova
verify-skipped = preskočeno: { $count }
verify-tests-compared = Testovi koji prolaze: { $before } pre, { $after } posle
verify-accept-proved = Prihvatanje: ranije je padalo, sada prolazi
verify-accept-proved-nothing = Prihvatanje: prolazilo je i ranije, pa ništa ne dokazuje
verify-regressions-only = Provereno samo na regresije: ni nov test ni komanda iz polja Provera ne pokazuje da je task urađen
verify-unchecked = Neprovereno: nijedna provera nije podešena ni prepoznata, ili nijedna nije našla test
verify-commit = Proveren je commit { $commit }
verify-on-base = Proveren je commit { $commit } na osnovi { $base }
