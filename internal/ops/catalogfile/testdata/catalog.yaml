version: 1
policies:
  - fcap_key: advertiser:13
    max_impression_count: 1000
    window: {interval: 7, unit: days}
    time_zone: Europe/Berlin
  - fcap_key: campaign:42
    max_impression_count: 5
    window: 1d
    suppress: 30m
  - fcap_key: campaign:spring
    max_impression_count: 10
    window: campaign
    starts_at: "2027-03-01T00:00:00Z"
    ends_at: "2027-03-29T00:00:00+02:00"
    active: false
packages:
  - seller_agent_url: https://seller-a.example/
    package_id: pkg-42
    fcap_keys: [campaign:42, advertiser:13]
  - seller_agent_url: seller-b.example
    package_id: "Frühling #1"
    fcap_keys:
      - campaign:spring
    active: false
