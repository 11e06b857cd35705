package program

import "example.com/capline/internal/service/app"

// Service is one of the long-running programs.
type Service struct {
	Name, Description string
	New               func() app.Program
}

// Main runs the service with the process's arguments, and exits.
func (s Service) Main() { app.Main(s.Name, s.Description, s.New()) }

// The services.
var (
	IngestService = Service{
		"ingest", "Takes pixels, opens their TMPX tokens, and publishes exposures.",
		func() app.Program { return &Ingest{} },
	}
	ExposureWorkerService = Service{
		"exposure-worker", "Counts the exposures topic into Valkey, evaluates caps and publishes cap fires. Run any number.",
		func() app.Program { return &ExposureWorker{} },
	}
	CapfireWorkerService = Service{
		"capfire-worker", "Turns the cap-fires topic into the cap state that Identity Match reads. Run any number.",
		func() app.Program { return &CapfireWorker{} },
	}
	PolicyReevalService = Service{
		"policy-reeval", "Serves the management API and the console, and brings cap state up to date after each change.",
		func() app.Program { return &PolicyReeval{} },
	}
	IdentityMatchService = Service{
		"identity-match", "Answers eligibility from cap state, and seals TMPX tokens.",
		func() app.Program { return &IdentityMatch{} },
	}
)

// Services lists them in the order that an impression meets them.
func Services() []Service {
	return []Service{IngestService, ExposureWorkerService, CapfireWorkerService, PolicyReevalService, IdentityMatchService}
}
