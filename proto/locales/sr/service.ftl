service-no-manager = vaš korisnički systemd nije dostupan: { $cause }
service-no-manager-hint = prijavite se direktno, a ne preko su ili sudo; gde nema systemd-a, pokrenite kaosd u terminalu
service-no-repository = { $folder } nije git repozitorijum
service-other-daemon = ovaj projekat već opslužuje demon koji nije servis
service-other-daemon-hint = pošaljite mu SIGTERM, čime svoja izvršavanja ostavlja servisu, ili pokrenite `kaosctl stop`
service-secret-left = Promenljiva { $name } nije prekopirana. Ako je agentu potrebna, dodajte red { $name }=… u { $file } i ponovite instalaciju.
service-unusable-path = systemd ne prihvata putanju { $path }
service-file-heading = Svaki `kaosctl service install` piše ovu datoteku iznova. Svoje promenljive stavite u datoteku env.
service-failed = { $unit } je instaliran, ali se nije pokrenuo
service-failed-hint = pokrenite kaosd ovde da vidite zašto, ili `{ $command }`
service-not-installed = Za ovaj projekat nije instaliran servis.
service-running = { $unit } radi.
service-not-running = { $unit } ne radi ({ $state }).
service-disabled = Ne pokreće se pri podizanju sistema.
service-no-linger = Zaustavlja se kada se odjavite, jer je linger isključen.
